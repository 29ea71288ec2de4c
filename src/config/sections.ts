import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type {
  Committer,
  DraftTerms,
  ForgeConfig,
  Limits,
  NotifyConfig,
  Price,
  SandboxConfig,
} from '../model/config.js';
import { IDENTITY } from '../model/config.js';
import type { ConfigFile } from '../model/formats.js';
import { flagPlace, type Place } from './typed/read.js';
import { readDuration, readGlobs, readSize, readUrl } from './typed/values.js';

/** Node's timers fire at once when set beyond about 24.8 days. */
const MAX_TIMER_MS = 24 * 24 * 3600 * 1000;

const FORGES = {
  github: { kind: 'github', url: 'https://github.com', tokenEnv: 'GITHUB_TOKEN' },
  gitea: { kind: 'gitea', url: undefined, tokenEnv: 'GITEA_TOKEN' },
  forgejo: { kind: 'gitea', url: undefined, tokenEnv: 'GITEA_TOKEN' },
} as const;

/** A path on the host: `~` is the owner's home folder, and a relative one starts at `base`. */
export function hostPath(text: string, base: string): string {
  return resolve(base, text.replace(/^~(?=\/|$)/, homedir));
}

export function applySandbox(section: ConfigFile['sandbox'] = {}, place: Place, base: string): SandboxConfig {
  const { context, namespace, node_selector, tolerations, runtime_class } = section.kubernetes ?? {};
  const driver = section.driver ?? 'bwrap';
  if (section.user_namespaces && driver !== 'bwrap') {
    throw place.at('user_namespaces').problem(`is for the bwrap driver, not for ${driver}.`);
  }
  return {
    driver,
    image: section.image,
    memoryBytes: readSize(section.memory ?? '4GB', place.at('memory')),
    cpus: section.cpus ?? 2,
    pids: section.pids ?? 2048,
    diskBytes: readSize(section.disk ?? '20GB', place.at('disk')),
    mounts: (section.mounts ?? []).map((path, index) => {
      if (path.includes(':/')) throw place.at('mounts', index).problem('must be one path: it keeps that path inside.');
      return hostPath(path, base);
    }),
    env: section.env ?? {},
    userNamespaces: section.user_namespaces || undefined,
    kubernetes: { context, namespace, nodeSelector: node_selector, tolerations, runtimeClass: runtime_class },
  };
}

/** For when there is no relay.yaml, as in replaying an export. */
export function defaultSandbox(): SandboxConfig {
  return applySandbox({}, flagPlace('sandbox'), '/');
}

export function applyLimits(section: ConfigFile['limits'] = {}, place: Place, workers = 1): Limits {
  const timer = (key: 'timeout' | 'stall' | 'outage', fallback: string): number => {
    const duration = readDuration(section[key] ?? fallback, place.at(key));
    if (duration > MAX_TIMER_MS) throw place.at(key).problem('may be 24d at most.');
    return duration;
  };
  return {
    attempts: section.attempts ?? Math.max(3, workers),
    reviewRounds: section.review_rounds ?? 3,
    reviewRetries: section.review_retries ?? 2,
    infraRetries: section.infra_retries ?? 3,
    interruptions: section.interruptions ?? 3,
    timeoutMs: timer('timeout', '2h'),
    stallMs: timer('stall', '10m'),
    outageMs: timer('outage', '8h'),
    usd: section.usd ?? 10,
    dailyUsd: section.daily_usd,
    tokens: section.tokens ?? 20_000_000,
    cacheBytes: readSize(section.cache ?? '20GB', place.at('cache')),
  };
}

export function applyPrices(section: ConfigFile['prices'] = {}): Record<string, Price> {
  return Object.fromEntries(
    Object.entries(section).map(([model, { input, output, cached_input, cache_write }]) => [
      model,
      { input, output, cachedInput: cached_input, cacheWrite: cache_write },
    ]),
  );
}

export function applyNotify({ webhook, webhook_env, command }: ConfigFile['notify'] = {}, place: Place): NotifyConfig {
  if (webhook && webhook_env) throw place.at('webhook_env').problem('stands in for webhook. Give one of them.');
  return { webhook: webhook && readUrl(webhook, place.at('webhook')), webhookEnv: webhook_env, command };
}

export function applyForge(section: ConfigFile['forge'] = 'none', place: Place): ForgeConfig {
  if (section === 'none' || section.kind === 'none') return { kind: 'none' };
  const { kind, url: usualUrl, tokenEnv } = FORGES[section.kind];
  const url = section.url ?? usualUrl;
  if (!url) throw place.at('url').problem("is missing. Give the forge's web address.");
  const repo = section.repo?.replace(/\.git$/, '') ?? '';
  if (!/^[\w-][\w.-]*\/(?!\.+$)[\w.-]+$/.test(repo)) throw place.at('repo').problem('must be owner/name.');
  return {
    kind,
    url: readUrl(url, place.at('url')).replace(/\/+$/, ''),
    repo,
    tokenEnv: section.token_env ?? tokenEnv,
    checks: section.checks ?? [],
    maySkip: section.may_skip ?? [],
    intake: section.intake && {
      label: readLabel(section.intake.label, place.at('intake', 'label')),
      ...draftTerms(section.intake, place.at('intake', 'scope')),
    },
  };
}

/** High risk by default, so that no grant launches a draft that nobody has read. */
export function draftTerms({ risk = 'high', scope = ['**'] }: Partial<DraftTerms>, scopePlace: Place): DraftTerms {
  return { risk, scope: readGlobs(scope, scopePlace) };
}

export function readLabel(label: string, place: Place): string {
  if (label.includes(',') || !label.trim()) throw place.problem('must be one label, with no comma.');
  return label.trim();
}

export function applyCommits(section: ConfigFile['commits'] = {}, place: Place, base: string): Committer {
  const { name = IDENTITY.name, email = IDENTITY.email, sign } = section;
  const [key, problem] = identityProblem({ name, email }) ?? [];
  if (key && problem) throw place.at(key).problem(problem);
  return { name, email, ...(sign && { key: resolve(base, 'commit.key') }) };
}

/** What git would refuse or alter in an identity, and under which key. */
export function identityProblem({ name, email }: Committer): [key: string, problem: string] | undefined {
  if (/[<>\p{Cc}]/u.test(name) || !/[\p{L}\p{N}]/u.test(name))
    return ['name', 'must be a name alone, on one line. The address goes in `email`.'];
  return /^[^\s<>]+@[^\s<>]+$/.test(email)
    ? undefined
    : ['email', 'must be an address alone, such as bot@example.com.'];
}
