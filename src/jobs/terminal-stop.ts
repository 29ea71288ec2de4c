import { setTimeout as sleep } from 'node:timers/promises';

/** Ctrl-Z also stops a git command in this process's group, and a run that waits for one cannot end. */
const PATIENCE_MS = 5000;

const runs = new Map<AbortController, Promise<unknown>>();
let stopping: Promise<void> | undefined;

/**
 * A stopped process enforces no limit, while its sandboxes would run on. So Ctrl-Z first aborts each `work`, and stops
 * the process once they have ended.
 */
export async function abortedByCtrlZ<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  await stopping;
  const controller = new AbortController();
  if (runs.size === 0) process.on('SIGTSTP', onCtrlZ);
  const run = work(controller.signal);
  runs.set(controller, run);
  try {
    return await run;
  } finally {
    runs.delete(controller);
    if (runs.size === 0) process.off('SIGTSTP', onCtrlZ);
  }
}

function onCtrlZ(): void {
  for (const controller of runs.keys()) controller.abort();
  stopping ??= Promise.race([Promise.allSettled(runs.values()), sleep(PATIENCE_MS, undefined, { ref: false })]).then(
    () => {
      process.kill(process.pid, 'SIGSTOP');
      stopping = undefined;
    },
  );
}
