// This folder runs inside the container as well as in Relay, so it imports values only from itself and from Node.
import type { INSIDE, RunResult } from '../../sandbox.js';

/** The supervisor's one argument, as JSON. */
export interface Settings {
  inside: typeof INSIDE;
  /** A Unix socket that leads to Relay. With none, standard input and output do. */
  socket?: string;
  /** Where the workspace's own bytes lie: on an overlay, only what was written over the layer. */
  written: string;
  diskBytes: number;
  pids: number;
}

export interface RunOrder {
  command: string;
  cwd: string;
  env: Record<string, string>;
  /** A `file` is stored whole first, so that the command can open /dev/stdin. */
  stdin: 'none' | 'file' | 'stream';
  /** Standard error shares standard output's pipe, which keeps their order. */
  merged: boolean;
  gateway: boolean;
  outputBytes?: number;
}

export type Message =
  | { kind: 'ready' }
  | { kind: 'abort' }
  | { kind: 'alive'; cpuMs?: number }
  | { kind: 'ended'; result: RunResult }
  | { kind: 'failed'; reason: string };

/** Relay opens `run`, whose bytes are the standard input, and `measure`. The supervisor opens the rest. */
export type Purpose =
  | { kind: 'run'; order: RunOrder }
  | { kind: 'measure' | 'stdout' | 'stderr' | 'connection' }
  | { kind: 'output'; name: string };

export const MAX_CONNECTIONS = 256;
export const KILLED = 137;
