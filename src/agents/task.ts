import type { Writable } from 'node:stream';
import type { AgentConfig, Limits, Price } from '../model/config.js';
import type { AgentRun } from '../model/formats.js';
import type { Spending } from '../model/usage.js';
import type { Runner } from '../sandbox/sandbox.js';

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
  prices: Record<string, Price>;
  spending: Spending;
  limits: Limits;
  signal: AbortSignal;
}

export interface AgentResult {
  run: AgentRun;
  /** What the agent left at $RELAY_OUTPUT, unchecked. */
  answer?: string;
}

export type RunEnding = Pick<AgentRun, 'ending' | 'detail' | 'retry_at'>;
