import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import type { Tinypool } from 'tinypool';
import { packagePath } from './package.js';

const IDLE_MS = 10_000;

let pool: Promise<Tinypool> | undefined;

/**
 * Calls `task` on a worker thread, so that model streams and the heartbeat go on meanwhile. `module` is the file that
 * exports it, from the top of `dist/`. Input and result are copied, which blocks for a long list: see `packList`.
 * Starting a thread takes about a tenth of a second, so callers do small jobs themselves.
 */
export async function offThread<Input, Result>(
  module: string,
  task: (input: Input) => Result,
  input: Input,
): Promise<Awaited<Result>> {
  pool ??= startPool();
  return (await pool).run(input, { filename: pathToFileURL(packagePath('dist', module)).href, name: task.name });
}

/** Threads start on demand and end when idle. An idle one does not keep the process alive. */
async function startPool(): Promise<Tinypool> {
  const { Tinypool } = await import('tinypool');
  // At least two, so that one long report does not hold up every other attempt.
  const maxThreads = Math.min(Math.max(availableParallelism() - 1, 2), 4);
  return new Tinypool({ minThreads: 0, maxThreads, idleTimeout: IDLE_MS, execArgv: [] });
}
