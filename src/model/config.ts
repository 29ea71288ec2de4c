import type { AgentName, ApiName, Policy, Risk } from './formats.js';

/** relay.yaml as applied: defaults and presets filled in, durations in milliseconds, sizes in bytes. */
export interface Config {
  /** The top of the owner's working tree. A project in a subfolder is `policy.folder`. */
  repo: string;
  main: string;
  integration: string;
  concurrency: number;
  sandbox: SandboxConfig;
  policy: Policy;
  teamPolicy?: TeamPolicy;
  /** Those that relay.yaml names, for specs to choose among. */
  agents: Record<string, AgentConfig>;
  /** The first of `workers`, or within an attempt, the one whose turn it is. */
  worker: AgentConfig;
  /** Each failed attempt moves to the next. */
  workers: AgentConfig[];
  reviewer: AgentConfig | 'none';
  /** Default: the last of the workers. */
  planner: AgentConfig;
  /** Default: the reviewer's agent. */
  acceptor: AgentConfig | 'none';
  limits: Limits;
  prices: Record<string, Price>;
  notify: NotifyConfig;
  forge: ForgeConfig;
  commits: Committer;
}

/** A policy that is kept in the repository. */
export interface TeamPolicy {
  /** Within the project. */
  file: string;
  /** Of the version in effect. Until one is signed, `policy` only holds its place. */
  sha256?: string;
}

/** Whom Relay's commits are by. */
export interface Committer {
  name: string;
  email: string;
  /** Relay's own SSH key, where they are signed. */
  key?: string;
}

export interface SandboxConfig {
  driver: 'bwrap' | 'docker' | 'kubernetes';
  image?: string;
  memoryBytes: number;
  cpus: number;
  pids: number;
  diskBytes: number;
  /** Host paths, shown read-only at the same path. */
  mounts: string[];
  env: Record<string, string>;
  userNamespaces?: true;
  kubernetes: {
    context?: string;
    namespace?: string;
    nodeSelector?: Record<string, string>;
    tolerations?: Record<string, string | number>[];
    runtimeClass?: string;
  };
}

export type AgentConfig = CustomAgentConfig | VendorAgentConfig;

interface AgentOptions {
  model?: string;
  bin?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  args?: string[];
  effort?: string;
  instructions?: string;
  /** A folder on the host. */
  settings?: string;
}

/** An agent that the owner's own command starts. */
export interface CustomAgentConfig extends AgentOptions {
  agent: 'command' | 'acp';
  run: string;
  /** With none, the gateway carries no model calls for it. */
  api?: ApiName;
}

export interface VendorAgentConfig extends AgentOptions {
  agent: Exclude<AgentName, CustomAgentConfig['agent']>;
  auth: 'api-key' | 'staged-login';
}

export function isVendor(agent: AgentConfig): agent is VendorAgentConfig {
  return 'auth' in agent;
}

export interface Limits {
  attempts: number;
  reviewRounds: number;
  reviewRetries: number;
  infraRetries: number;
  interruptions: number;
  timeoutMs: number;
  stallMs: number;
  outageMs: number;
  usd: number;
  dailyUsd?: number;
  /** The cap per spec on tokens that have no known price. */
  tokens: number;
  cacheBytes: number;
}

/** US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

export interface NotifyConfig {
  webhook?: string;
  /** The daemon's variable that holds the webhook's address, where that is a secret. */
  webhookEnv?: string;
  command?: string;
}

export type ForgeConfig =
  | { kind: 'none' }
  | {
      kind: 'github' | 'gitea';
      /** The forge's web address. */
      url: string;
      /** `owner/name`. */
      repo: string;
      tokenEnv: string;
      /** Required on both branches, beside those of the forge's own rules. */
      checks: string[];
      maySkip: string[];
      intake?: DraftTerms & { label: string };
    };

/** What the owner fixes for a spec that is drafted from someone else's words. */
export interface DraftTerms {
  risk: Risk;
  /** The widest that the draft's may be. */
  scope: string[];
}

export const IDENTITY: Committer = { name: 'Relay', email: 'relay@localhost' };
