import type { Json, Tokens } from '../../gateway/apis/api.js';
import { type Fault, faultOf } from '../../gateway/faults.js';
import type { ApiName } from '../../model/formats.js';
import type { McpServer } from '../settings/mcp.js';

/** The part of an owner's subscription login that cannot renew itself, and so cannot log the owner out. */
export interface Login {
  /** What the CLI is given, in the form that it reads. */
  staged: string;
  secrets: string[];
  expires?: Date;
}

export interface Invocation {
  model?: string;
  effort?: string;
  /** The owner's own. */
  args: string[];
  /** Set where the owner has a settings folder, whose skills even a judge is to load. */
  servers?: McpServer[];
  /** The folder to work on. */
  folder: string;
  /** Where the CLI keeps its settings and conversations. */
  stateDir: string;
  /** The folder is under review: the CLI starts outside it, and must load nothing from it. */
  judging: boolean;
  /** Continue the latest conversation in `stateDir`. */
  resume: boolean;
  /** With a login and no `base_url`, absent: the CLI goes to its vendor. */
  baseUrl?: string;
  /** With none, the CLI is to use PLACEHOLDER_KEY. */
  login?: Login;
}

/** How to start the CLI. It reads its prompt from standard input, and prints one JSON event a line. */
export interface Start {
  args: string[];
  env: Record<string, string>;
  /** By path within `stateDir`. */
  files?: Record<string, string>;
  /** Variables that are handed over in files, since a process list on the host may show `env`. */
  secretEnv?: Record<string, string>;
}

/** The CLI's own account of how its run ended. */
export interface Conclusion {
  error?: string;
  /** Where the error is the provider's, or lies in the owner's settings. */
  fault?: Fault;
  tokens?: Tokens;
  usd?: number;
}

/** All that Relay knows of one vendor's CLI. */
export interface Vendor {
  api: ApiName;
  /** The npm package that provides it. */
  package: string;
  /** What it reads in an owner's settings folder, beside skills and subagents, and where in `stateDir` they go. */
  settings: { instructionsFile: string; mcpFile: string; under?: string };
  login: {
    hosts: string[];
    /** How the owner gets a login, or a fresh one. */
    fix: string;
    read(): Login | undefined;
  };
  start(invocation: Invocation): Start;
  /** From the last events of a run. Nothing where it was cut off. */
  conclusion(events: Json[]): Conclusion | undefined;
  /** An event as a person would read it. Nothing for one that is only bookkeeping. */
  describe(event: Json): string | undefined;
}

export const PLACEHOLDER_KEY = 'added-by-the-gateway';

/** How often a CLI may repeat a failed call. Longer waits are Relay's, and cost no running sandbox. */
export const CLI_RETRIES = 2;

/**
 * For a CLI whose error event has only a message: the status that goes with how the message opens. What follows the
 * opening may quote anything, so it decides nothing.
 */
export function faultByOpening(openings: [RegExp, number][], message: string): Fault | undefined {
  const status = openings.find(([opening]) => opening.test(message))?.[1];
  return status ? faultOf(status, message) : undefined;
}

export function describeCall(tool: unknown, input: Json): string {
  return typeof input.command === 'string' ? `$ ${input.command}` : `${tool} ${JSON.stringify(input)}`;
}
