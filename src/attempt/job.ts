import { isDeepStrictEqual } from 'node:util';
import { awaitsRebuild } from '../delivery/known-tips.js';
import { unmaskPolicy } from '../evidence/masked-policy.js';
import type { Job, JobContext, JobState } from '../jobs/job.js';
import type { Runtime } from '../jobs/runtime.js';
import { Stopped } from '../jobs/stop.js';
import type { AttemptEnding } from '../model/attempt-ending.js';
import { explain } from '../model/errors.js';
import type { Outcome } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import {
  ACCOUNT_CAUSES,
  NOT_STARTED,
  type Stop,
  type SuspendCause,
  suspensionOf,
  WAITS_FOR_PROVIDER,
} from '../model/setback.js';
import type { OpenAttempt, SpecRecord } from '../model/spec-record.js';
import { isLaunchable } from '../model/spec-state.js';
import { parseStep } from '../model/steps.js';
import { openHomeDriver } from '../sandbox/home-driver.js';
import { noteWait } from '../store/provider-waits.js';
import { runSteps } from './attempt.js';
import type { Launched } from './context.js';
import { destroySandboxes, finish } from './finish.js';
import { launch } from './launch.js';
import { loadAttempt } from './load.js';
import { discardSettings, fitsLaunch, frozenSettings, isOutdated, withWorkerIfKnown } from './settings.js';
import { Outdated, Steps } from './steps.js';

const GIVEN_UP: Partial<Record<Stop['cause'], Outcome>> = {
  cancelled: 'cancelled',
  timeout: 'timeout',
  interrupted: 'interrupted',
};

/** Troubles that an edit to the agents or the sandbox may be meant to mend. */
const MENDED_BY_SETTINGS: (SuspendCause | undefined)[] = [...ACCOUNT_CAUSES, ...WAITS_FOR_PROVIDER, 'infra', 'unfit'];

const SUPERSEDED: AttemptEnding = {
  outcome: 'interrupted',
  reason: 'relay.yaml has changed since the launch, so another attempt goes on under the new settings.',
  superseded: true,
};

/** A spec's attempts, one run each unless it is suspended. */
export function attemptJob(runtime: Runtime, id: string): Job {
  const { store } = runtime;
  return {
    subject: specSubject(id),
    state: () => stateOf(runtime, store.spec(id)),
    async run(context): Promise<void> {
      const record = store.spec(id) as SpecRecord;
      if (record.open || (await launch(runtime, record).catch(asLaunchFailure)))
        await withAttempt(runtime, id, (frozen, attempt) => drive(frozen, attempt, context));
    },
    async record(setback, { elapsedMs: elapsed_ms, provider }): Promise<void> {
      const record = store.spec(id);
      const { cause, reason } = setback;
      if (!record?.open) {
        if (!record || !isLaunchable(record) || cause !== 'launch') return;
        store.apply(id, {
          type: 'launch_delayed',
          delay: { cause, reason, until: 'until' in setback ? setback.until : null },
        });
      } else if (setback.kind === 'give_up') {
        await withAttempt(runtime, id, async () => ({ outcome: GIVEN_UP[cause] ?? 'infra_error', reason }), true);
      } else {
        const { attempt, suspension } = record.open;
        store.transaction(() => {
          if (suspension) store.apply(id, { type: 'resumed', attempt });
          store.apply(id, { type: 'suspended', attempt, ...suspensionOf(setback, reason), elapsed_ms });
          if (provider && WAITS_FOR_PROVIDER.includes(setback.cause))
            noteWait(store, { provider, spec: id, attempt, reason, until: Date.parse(setback.until as string) });
        });
      }
    },
  };
}

function stateOf({ home, store, config }: Runtime, record: SpecRecord | undefined): JobState | undefined {
  if (!record?.open) {
    if (!record || !isLaunchable(record) || awaitsRebuild(store)) return undefined;
    return { ...(record.launch ?? NOT_STARTED), suspendedAt: record.launch?.at, limits: config.limits };
  }
  const { attempt, step, feedback, suspension, cancelling: cancelled, elapsed_ms: elapsedMs } = record.open;
  const frozen = frozenSettings(home, record.id, attempt);
  const { limits } = frozen ?? config;
  // An owner who has turned to another agent need not wait for this one's provider.
  const isMended = suspension && frozen && WAITS_FOR_PROVIDER.includes(suspension.cause) && isOutdated(frozen, config);
  const interruptible = step !== null && ['work', 'grade', 'review'].includes(parseStep(step).phase);
  const steering = feedback === 'given' && interruptible ? record.feedback?.length : undefined;
  return {
    running: !suspension,
    suspension: isMended ? { ...suspension, until: null } : suspension,
    suspensions: record.budget.suspensions,
    cancelled,
    steering,
    elapsedMs,
    limits,
  };
}

function asLaunchFailure(error: unknown): never {
  throw new Stopped({ cause: 'launch', reason: explain(error) });
}

async function drive(runtime: Runtime, launched: Launched, context: JobContext): Promise<AttemptEnding> {
  const { store, log } = runtime;
  const { spec: id, attempt } = launched.launch;
  const resumed = store.spec(id)?.open?.suspension;
  if (resumed) store.apply(id, { type: 'resumed', attempt });
  log.info({ spec: id, attempt }, resumed ? 'resumed' : 'launched');
  return runSteps({
    ...launched,
    runtime,
    context,
    steps: new Steps(store, launched.launch, launched.evidence, context),
  }).catch((error: unknown) => {
    if (error instanceof Outdated) return { outcome: 'interrupted', reason: error.message };
    throw error;
  });
}

/**
 * Ends the open attempt as `work` says, which sees only the settings of the launch. Where those are gone, or are what
 * the owner has just mended, another attempt takes over, unless this one is `ending` anyway.
 */
async function withAttempt(
  live: Runtime,
  id: string,
  work: (frozen: Runtime, attempt: Launched) => Promise<AttemptEnding>,
  ending = false,
): Promise<void> {
  const { home, store, log } = live;
  const { open, budget } = store.spec(id) as SpecRecord;
  const { attempt, suspension } = open as OpenAttempt;
  const frozen = frozenSettings(home, id, attempt);
  const loaded = await loadAttempt(live, id, frozen);
  if ('lost' in loaded) {
    await destroySandboxes(live, id, attempt);
    store.apply(id, { type: 'attempt_lost', attempt, reason: loaded.lost });
    discardSettings(home, id, attempt);
    return log.warn({ spec: id, attempt }, loaded.lost);
  }

  const choice = { names: loaded.spec.worker, failures: budget.failures.length };
  const settings = { ...(withWorkerIfKnown(live.config, choice) ?? live.config), ...frozen };
  // An attempt that is ending runs no command, so a missing variable must not hold it up.
  const policy = ending
    ? loaded.policy
    : unmaskPolicy(
        loaded.policy,
        settings.sandbox.env,
        (name) => `Put ${name} back in \`sandbox.env\`, or cancel ${id}.`,
      );
  const config = { ...settings, policy };
  const superseded = frozen
    ? MENDED_BY_SETTINGS.includes(suspension?.cause) && isOutdated(frozen, live.config)
    : !fitsLaunch(config, loaded.launch, (text) => loaded.evidence.redact(text));
  const sameSandbox = isDeepStrictEqual(JSON.parse(JSON.stringify(live.config.sandbox)), frozen?.sandbox);
  const ownDriver = frozen && !sameSandbox && !superseded && !ending ? await openHomeDriver(home, config) : undefined;
  const runtime = { ...live, config, driver: ownDriver ?? live.driver };
  try {
    const result = superseded && !ending ? SUPERSEDED : await work(runtime, loaded);
    if (suspension || !result.passed) await destroySandboxes(runtime, id, attempt);
    await finish(runtime, loaded, result);
  } finally {
    await ownDriver?.close();
  }
}
