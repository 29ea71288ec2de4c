import { writeCheckpoint } from '../evidence/checkpoint.js';
import { sealAttempt } from '../evidence/seal.js';
import type { Runtime } from '../jobs/runtime.js';
import type { AttemptEnding } from '../model/attempt-ending.js';
import type { Launch, Result } from '../model/formats.js';
import type { AttemptProgress } from '../model/progress.js';
import type { SpecRecord } from '../model/spec-record.js';
import { type Launched, sandboxPrefix } from './context.js';
import { nextSeed } from './next-seed.js';
import { discardSettings } from './settings.js';

/** Writes and signs result.json, then closes the attempt in the journal. */
export async function finish(runtime: Runtime, { launch, evidence }: Launched, ending: AttemptEnding): Promise<void> {
  const { home, store, config, log } = runtime;
  const { spec: id, attempt } = launch;
  const redacted = <T>(value: T): T => JSON.parse(evidence.redact(JSON.stringify(value)));
  const safe = redacted({ ...ending, author: launch.seed?.author });
  const hashes = await sealAttempt({
    home,
    folder: evidence,
    launch,
    result: resultOf(launch, store.progress(id), safe),
  });
  // Feedback that comes at the last moment changes what the next attempt starts from.
  for (let closed = false; !closed; ) {
    const steered = store.spec(id)?.open?.feedback;
    const next = redacted({ resume: await nextSeed(runtime, launch, ending) });
    closed = store.transaction(() => {
      const { open, budget } = store.spec(id) as SpecRecord;
      if (open?.feedback !== steered) return false;
      if (open?.suspension) store.apply(id, { type: 'resumed', attempt });
      store.apply(id, {
        type: 'attempt_finished',
        attempt,
        max_attempts: config.limits.attempts,
        ...(budget.failures.length + 1 < config.workers.length && { next_worker: true }),
        ...hashes,
        ...safe,
        ...next,
      });
      return true;
    });
  }
  discardSettings(home, id, attempt);
  log.info({ spec: id, attempt, outcome: safe.outcome }, safe.reason);
  await writeCheckpoint(home, store);
}

/** A workspace is kept for resuming until its attempt ends. */
export async function destroySandboxes({ driver, log }: Runtime, id: string, attempt: number): Promise<void> {
  const prefix = sandboxPrefix(id, attempt);
  await driver
    .reap((label) => (label.id.startsWith(prefix) ? 'destroy' : 'leave'))
    .catch((error: unknown) => log.warn({ err: error }, 'sandboxes were left for the next sweep'));
}

/** All of it comes from the journal, so it is the same whichever process ends the attempt. */
function resultOf(launch: Launch, progress: AttemptProgress, ending: AttemptEnding): Omit<Result, 'files'> {
  const rounds = progress.rounds.filter(({ worker, grade }) => worker || grade);
  const held = rounds.some(({ worker }) => worker?.held_credential);
  return {
    version: 1,
    spec: launch.spec,
    attempt: launch.attempt,
    outcome: ending.outcome,
    reason: ending.reason,
    finished_at: new Date().toISOString(),
    base: launch.base,
    candidate: rounds.findLast(({ candidate }) => candidate)?.candidate,
    branch: ending.passed?.branch,
    delivered_under: progress.resultOf('deliver')?.authority,
    isolation: launch.seed?.author ? 'none' : held ? 'sandbox_with_credential' : 'sandbox',
    reviewed: rounds.at(-1)?.review?.answer !== undefined,
    baseline: progress.resultOf('baseline'),
    rounds,
    steps: progress.steps.flatMap(({ finished_at, ...step }) => (finished_at ? { ...step, finished_at } : [])),
    hosts: progress.hosts,
    cost: progress.cost,
  };
}
