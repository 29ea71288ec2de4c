import type { Writable } from 'node:stream';
import type { ModelAccess } from '../gateway/model-route.js';
import type { AgentConfig, Limits, Price } from '../model/config.js';
import type { AgentRun, HostContact } from '../model/formats.js';
import type { Spending } from '../model/usage.js';
import type { Runner } from '../sandbox/sandbox.js';
import type { AgentSettings } from './settings/folder.js';
import type { Conclusion, Login } from './vendors/vendor.js';

export const RESUME_NOTE =
  'Your run was interrupted, and the processes that you had started are gone. The files are as you left them. ' +
  'Carry on from there. The task is repeated below, after any feedback that the owner has given meanwhile.\n\n';

export interface AgentTask {
  agent: AgentConfig;
  role: 'worker' | 'reviewer' | 'planner' | 'acceptor';
  runner: Runner;
  cwd: string;
  prompt: string;
  env: Record<string, string>;
  inputs?: Record<string, string | Uint8Array>;
  allowHosts: readonly string[];
  /** Gets all that the agent prints, and is not ended. */
  transcript: Writable;
  /** The workspace is that of a run which was interrupted. */
  resume?: boolean;
  /** Keeps the id of a conversation from one run to the next, for an agent that resumes by id. */
  conversation?: { keep(id: string): Promise<unknown>; recall(): Promise<string | undefined> };
  prices: Record<string, Price>;
  spending: Spending;
  limits: Limits;
  signal: AbortSignal;
}

export interface AgentResult {
  run: AgentRun;
  /** What the agent left at $RELAY_OUTPUT, unchecked. */
  answer?: string;
  /** What the agent itself says that it used. */
  ownCount?: Pick<Conclusion, 'tokens' | 'usd'>;
}

/** What the host provides for one run. */
export interface Equipment {
  model?: ModelAccess;
  /** Ends the run early, for a fault that the gateway has seen. */
  stop?: AbortSignal;
  login?: Login;
  settings?: AgentSettings;
}

export interface Observed {
  /** As far as the process alone tells. */
  ending: RunEnding;
  answer?: string;
  hosts: HostContact[];
  /** The end of its standard output. */
  stdout: string;
  usedGateway: boolean;
}

/** With no conclusion, the agent did not reach the end of its turn. */
export interface RunReport {
  observed: Observed;
  conclusion?: Conclusion;
}

export type RunEnding = Pick<AgentRun, 'ending' | 'detail' | 'retry_at' | 'good_call'>;
