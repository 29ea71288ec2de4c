import { knownSecrets } from '../agents/secrets.js';
import { parseLaunchedSpec } from '../config/spec.js';
import { attemptDir, type EvidenceFolder, openEvidence } from '../evidence/folder.js';
import { secretsUnder, unmaskPolicy } from '../evidence/masked-policy.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import { sha256 } from '../model/digest.js';
import { EnvironmentError } from '../model/errors.js';
import type { Launch, Spec } from '../model/formats.js';
import { type JournalEntry, specSubject } from '../model/journal.js';
import type { EventOf } from '../model/spec-events.js';
import type { OpenAttempt, SpecRecord } from '../model/spec-record.js';
import type { Spending } from '../model/usage.js';
import { orThrow, parseFormat } from '../model/validate.js';
import type { Workbench } from '../workspace/bench.js';
import { spendingOn } from './spending.js';
import { Steps } from './steps.js';

/** An open attempt. Its spec and policy come from its own evidence, so later edits change nothing in flight. */
export interface Attempt {
  runtime: Runtime;
  launch: Launch;
  spec: Spec;
  bench: Workbench;
  evidence: EvidenceFolder;
  steps: Steps;
  signal: AbortSignal;
}

export async function loadAttempt(runtime: Runtime, id: string, signal: AbortSignal): Promise<Attempt> {
  const { home, store, config } = runtime;
  const started = store.last({ subject: specSubject(id), type: 'attempt_started' });
  const { attempt, launch_sha256 } = (started as JournalEntry<EventOf<'attempt_started'>>).data;
  const folder = openEvidence(attemptDir(home, id, attempt), []);
  const intact = async (name: string, hash: string | undefined): Promise<Buffer> => {
    const content = await folder.read(name);
    if (sha256(content) !== hash) throw new EnvironmentError(`${folder.dir}/${name} has changed since the launch.`);
    return content;
  };
  const launch = orThrow(parseFormat('launch', String(await intact('launch.json', launch_sha256))), 'launch.json');
  const [bytes, policy] = await Promise.all([
    intact('spec', launch.spec_sha256),
    intact('policy.json', launch.files['policy.json']),
  ]);
  const stored = orThrow(parseFormat('policy', String(policy)), 'policy.json');
  const evidence = openEvidence(folder.dir, secretsUnder(stored, await knownSecrets(config)));
  // An attempt that is being cancelled runs no command, so a missing variable must not hold it up.
  const toRun = store.spec(id)?.open?.cancelling
    ? stored
    : unmaskPolicy(stored, config.sandbox.env, (name) => `Put ${name} back in \`sandbox.env\`, or cancel ${id}.`);
  return {
    runtime,
    launch,
    spec: parseLaunchedSpec(bytes, launch),
    bench: benchOf(runtime, toRun),
    evidence,
    steps: new Steps(store, id, attempt, evidence, signal),
    signal,
  };
}

export function recordOf({ runtime, launch }: Attempt): SpecRecord & { open: OpenAttempt } {
  return runtime.store.spec(launch.spec) as SpecRecord & { open: OpenAttempt };
}

/** Every sandbox of an attempt has an id that starts with this. It is short, for container and pod names. */
export function sandboxPrefix(spec: string, attempt: number): string {
  return `${sha256(spec).slice(0, 12)}-${attempt}-`;
}

export function sandboxId({ launch }: Attempt, step: string): string {
  return sandboxPrefix(launch.spec, launch.attempt) + step;
}

export function agentEnv({ launch }: Attempt, round: number): Record<string, string> {
  return { RELAY_SPEC: launch.spec, RELAY_ATTEMPT: String(launch.attempt), RELAY_ROUND: String(round) };
}

export function spendingOf(attempt: Attempt, role: string): Spending {
  const { runtime, launch } = attempt;
  return spendingOn(runtime, {
    spent: () => recordOf(attempt).budget.spent,
    charge: (usage) => runtime.store.apply(launch.spec, { type: 'spent', attempt: launch.attempt, role, usage }),
  });
}
