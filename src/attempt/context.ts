import type { EvidenceFolder } from '../evidence/folder.js';
import type { JobContext } from '../jobs/job.js';
import type { Runtime } from '../jobs/runtime.js';
import type { Session } from '../jobs/session.js';
import { sha256 } from '../model/digest.js';
import type { Launch, Spec } from '../model/formats.js';
import type { OpenAttempt, SpecRecord } from '../model/spec-record.js';
import type { Phase, StepName } from '../model/steps.js';
import type { Steps } from './steps.js';

/** An open attempt, as its evidence has it. */
export interface Launched {
  launch: Launch;
  spec: Spec;
  evidence: EvidenceFolder;
}

export interface Attempt extends Launched {
  /** Its `config` has the settings of the launch, so later edits change nothing in flight. */
  runtime: Runtime;
  context: JobContext;
  steps: Steps;
}

export function recordOf({ runtime, launch }: Attempt): SpecRecord & { open: OpenAttempt } {
  return runtime.store.spec(launch.spec) as SpecRecord & { open: OpenAttempt };
}

/** Every sandbox of an attempt has an id that starts with this. It is short, for container and pod names. */
export function sandboxPrefix(spec: string, attempt: number): string {
  return `${sha256(spec).slice(0, 12)}-${attempt}-`;
}

/** Those of its workers, in any round. */
export function workerSandboxPrefix(spec: string, attempt: number): string {
  return `${sandboxPrefix(spec, attempt)}${'work' satisfies Phase}-`;
}

export function sandboxId({ launch }: Attempt, step: StepName): string {
  return sandboxPrefix(launch.spec, launch.attempt) + step;
}

export function sessionOf(attempt: Attempt, role: 'worker' | 'reviewer', round: number): Session {
  const { runtime, context, launch } = attempt;
  const works = role === 'worker';
  return {
    runtime,
    context,
    id: sandboxId(attempt, works ? `work-${round}` : `review-${round}`),
    evidence: attempt.evidence.within(works ? `round-${round}` : `round-${round}/review`),
    env: { RELAY_SPEC: launch.spec, RELAY_ATTEMPT: String(launch.attempt), RELAY_ROUND: String(round) },
    account: {
      spent: () => recordOf(attempt).budget.spent,
      charge: (usage) =>
        runtime.store.apply(launch.spec, {
          type: 'spent',
          attempt: launch.attempt,
          role,
          usage,
          elapsed_ms: context.elapsedMs(),
        }),
    },
  };
}
