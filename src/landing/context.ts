import { setTimeout as sleep } from 'node:timers/promises';
import type { Forge } from '../delivery/forge.js';
import { openForge } from '../delivery/open.js';
import type { Runtime } from '../jobs/runtime.js';
import { Refusal } from '../model/errors.js';

const LEASE_POLL_MS = 25;

/** Held from the last look at the branches until one has moved, so that no two of Relay's merges cross. */
export const BRANCHES_LEASE = 'branches';

/** Who asks for a merge or a promotion. */
export type By = 'owner' | 'grant';

export interface LandingOptions {
  signal: AbortSignal;
  /** Told of each stage that takes time. */
  tell?: (news: string) => void;
}

export interface Landing extends Runtime, Required<LandingOptions> {
  forge: Forge;
}

/** A gate that may yet open with nobody's help, such as CI that is still running. */
export class NotYet extends Refusal {}

export async function openLanding(runtime: Runtime, { signal, tell }: LandingOptions): Promise<Landing> {
  const log = (news: string): void => runtime.log.info(news);
  return { ...runtime, signal, tell: tell ?? log, forge: await openForge(runtime, signal) };
}

/** Waits for the lease. `whileHeld` is called as long as another has it, and may throw to stop waiting. */
export async function withLease<T>(
  { store, holder, signal }: Landing,
  subject: string,
  work: () => Promise<T>,
  whileHeld?: () => void,
): Promise<T> {
  while (!store.leases.acquire(subject, holder)) {
    whileHeld?.();
    await sleep(LEASE_POLL_MS, undefined, { signal });
  }
  try {
    return await work();
  } finally {
    store.leases.release(subject, holder);
  }
}
