import { setTimeout as sleep } from 'node:timers/promises';
import type { Runtime } from '../jobs/runtime.js';
import { explain } from '../model/errors.js';
import { specSubject } from '../model/journal.js';
import type { AttemptEnding } from '../model/spec-events.js';
import type { SpecRecord } from '../model/spec-record.js';
import { pausedByOwner } from '../store/pause.js';
import { runSteps } from './attempt.js';
import { type Attempt, loadAttempt, recordOf, sandboxPrefix } from './context.js';
import { finish } from './finish.js';
import { keptWork } from './kept-work.js';
import { launch } from './launch.js';
import { EndAttempt, Suspend } from './stops.js';
import { capReached, suspensionFor } from './suspension.js';

const POLL_MS = 200;
const CANCELLED: AttemptEnding = { outcome: 'cancelled', reason: 'Cancelled by the owner.' };

/** Whether a process that takes the spec's lease would have something to do now. */
export function isDue({ state, open }: SpecRecord, now: number): boolean {
  if (state !== 'queued' && state !== 'running') return false;
  return !open?.suspension?.until || open.cancelling || Date.parse(open.suspension.until) <= now;
}

/**
 * Launches or resumes one attempt under the spec's lease, until it ends or is suspended. False if there was nothing to
 * do, or another holder has it. Aborting `signal` suspends the attempt. It rejects only where the machine is not fit to
 * launch or to record, which leaves the attempt as resumable as a crash does.
 */
export async function runAttempt(runtime: Runtime, id: string, signal: AbortSignal): Promise<boolean> {
  const { store, holder } = runtime;
  if (!store.leases.acquire(specSubject(id), holder)) return false;
  try {
    const record = store.spec(id);
    if (!record || !isDue(record, Date.now())) return false;
    if (pausedByOwner(store) && !record.open?.cancelling) return false;
    if (record.open) reopen(runtime, record);
    else if (!(await launch(runtime, record))) return false;
    await drive(runtime, id, signal);
    return true;
  } finally {
    store.leases.release(specSubject(id), holder);
  }
}

/** Runs a spec, or follows whoever does, until it is neither queued nor running, or must wait for the owner. */
export async function runToRest(runtime: Runtime, id: string, signal: AbortSignal): Promise<SpecRecord | undefined> {
  for (let ran = false; ; ) {
    const record = runtime.store.spec(id);
    if (record?.state !== 'queued' && record?.state !== 'running') return record;
    if (record.state === 'queued' && pausedByOwner(runtime.store)) return record;
    if (signal.aborted || (ran && record.open?.suspension?.until === null)) return record;
    if (isDue(record, Date.now()) && (await runAttempt(runtime, id, signal))) ran = true;
    else await sleep(POLL_MS);
  }
}

function reopen({ store }: Runtime, { id, open }: SpecRecord): void {
  const attempt = open?.attempt as number;
  store.transaction(() => {
    // Open and not suspended, yet its lease was free: the last holder died.
    if (!open?.suspension)
      store.apply(id, {
        type: 'suspended',
        attempt,
        cause: 'interrupted',
        reason: 'Relay was interrupted.',
        until: null,
      });
    store.apply(id, { type: 'resumed', attempt });
  });
}

async function drive(runtime: Runtime, id: string, outer: AbortSignal): Promise<void> {
  const { store, driver, log } = runtime;
  const controller = new AbortController();
  const attempt = await loadAttempt(runtime, id, controller.signal);
  const number = attempt.launch.attempt;
  const wasResumed = attempt.steps.begun;
  log.info({ spec: id, attempt: number }, wasResumed ? 'resumed' : 'launched');

  const stopWatching = watch(attempt, controller, outer);
  const result = await runSteps(attempt)
    .catch(async (error: unknown): Promise<AttemptEnding | Suspend> => {
      const cause: unknown = controller.signal.aborted ? controller.signal.reason : error;
      if (cause instanceof EndAttempt) return cause.ending;
      if (!(cause instanceof Suspend)) log.warn({ spec: id, err: cause }, explain(cause));
      const suspension = await suspensionFor(attempt, cause);
      return capReached(attempt, suspension) ?? suspension;
    })
    .finally(stopWatching);

  if (result instanceof Suspend) {
    const until = result.until?.toISOString() ?? null;
    const reason = attempt.evidence.redact(until ? `${result.message} It goes on at ${until}.` : result.message);
    store.apply(id, { type: 'suspended', attempt: number, cause: result.why, reason, until });
    log.info({ spec: id, attempt: number }, `suspended: ${reason}`);
    return;
  }
  if (wasResumed || !result.passed) {
    const prefix = sandboxPrefix(id, number);
    await driver
      .reap((label) => (label.id.startsWith(prefix) ? 'destroy' : 'leave'))
      .catch((error: unknown) => log.warn({ err: error }, 'sandboxes were left for the next sweep'));
  }
  const faultless = result.outcome === 'infra_error' || result.outcome === 'interrupted';
  await finish(attempt, faultless ? { resume: keptWork(attempt), ...result } : result);
  log.info({ spec: id, attempt: number, outcome: result.outcome }, attempt.evidence.redact(result.reason));
}

/** Aborts on the deadline, a cancellation from any process, a shutdown, or one interruption too many. */
function watch(attempt: Attempt, controller: AbortController, outer: AbortSignal): () => void {
  const { timeout_ms } = attempt.launch.limits;
  const { open, budget } = recordOf(attempt);
  const deadline = performance.now() + timeout_ms - open.elapsed_ms;
  const end = (ending: AttemptEnding): void => controller.abort(new EndAttempt(ending));
  const shutDown = (): void =>
    controller.abort(new Suspend('shutdown', 'Relay was stopped. The attempt goes on when it runs again.'));
  const check = (): void => {
    if (recordOf(attempt).open.cancelling) end(CANCELLED);
    if (performance.now() >= deadline)
      end({ outcome: 'timeout', reason: `The attempt ran past limits.timeout (${timeout_ms / 1000} s).` });
  };

  const interruptions = budget.suspensions.interrupted ?? 0;
  if (interruptions > attempt.runtime.config.limits.interruptions) {
    end({
      outcome: 'interrupted',
      reason: `This spec was interrupted ${interruptions} times (limits.interruptions).`,
    });
  }
  check();
  if (outer.aborted) shutDown();
  outer.addEventListener('abort', shutDown);
  const timer = setInterval(check, POLL_MS);
  return () => {
    clearInterval(timer);
    outer.removeEventListener('abort', shutDown);
  };
}
