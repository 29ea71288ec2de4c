import { setTimeout as sleep } from 'node:timers/promises';
import type { Runtime } from './runtime.js';

type Holder = Pick<Runtime, 'store' | 'holder'>;

const POLL_MS = 25;

/** Runs `work` under a lease. Undefined if another has it. */
export async function ifLeaseFree<T>(
  { store, holder }: Holder,
  subject: string,
  work: () => Promise<T>,
): Promise<T | undefined> {
  if (!store.leases.acquire(subject, holder)) return undefined;
  try {
    return await work();
  } finally {
    store.leases.release(subject, holder);
  }
}

/** Runs `work` as the one who will run this job when it is due, so that nobody is told that it lacks a daemon. */
export async function whileFollowing<T>(holder: Holder, subject: string, work: () => Promise<T>): Promise<T> {
  const done = await ifLeaseFree(holder, followerOf(subject), async () => ({ result: await work() }));
  return done ? done.result : work();
}

/** The lease of a command that waits for a job. */
export function followerOf(subject: string): string {
  return `follower:${subject}`;
}

/** Waits for the lease. `whileHeld` is called as long as another has it, and may throw to stop waiting. */
export async function withLease<T>(
  waiter: Holder & { signal: AbortSignal },
  subject: string,
  work: () => Promise<T>,
  whileHeld?: () => void,
): Promise<T> {
  for (; ; await sleep(POLL_MS, undefined, { signal: waiter.signal })) {
    const done = await ifLeaseFree(waiter, subject, async () => ({ result: await work() }));
    if (done) return done.result;
    whileHeld?.();
  }
}
