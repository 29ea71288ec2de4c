import { writeCheckpoint } from '../evidence/checkpoint.js';
import { sealAttempt } from '../evidence/seal.js';
import type { Baseline, Grade, HostContact, Result, Review, Round, Usage } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import type { AttemptEnding, EventOf } from '../model/spec-events.js';
import { NO_USAGE, totalUsage } from '../model/usage.js';
import type { Attempt } from './context.js';
import type { Delivery } from './gates.js';
import type { Worked } from './work.js';

/** Writes and signs result.json, then closes the attempt in the journal. */
export async function finish(attempt: Attempt, ending: AttemptEnding): Promise<void> {
  const { runtime, launch, evidence } = attempt;
  const { home, store, config } = runtime;
  const safe: AttemptEnding = JSON.parse(evidence.redact(JSON.stringify({ ...ending, author: launch.seed?.author })));
  const hashes = await sealAttempt({ home, folder: evidence, launch, result: resultOf(attempt, safe) });
  store.apply(launch.spec, {
    type: 'attempt_finished',
    attempt: launch.attempt,
    max_attempts: config.limits.attempts,
    ...hashes,
    ...safe,
  });
  await writeCheckpoint(home, store);
}

/** All of it comes from the journal, so it is the same whichever process ends the attempt. */
function resultOf(attempt: Attempt, ending: AttemptEnding): Omit<Result, 'files'> {
  const { launch, steps } = attempt;
  const rounds = roundsOf(attempt);
  const runs = rounds.flatMap(({ worker, review }) => [...(worker ? [worker] : []), ...(review?.runs ?? [])]);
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
    delivered_under: steps.resultOf<Delivery>('deliver')?.authority,
    isolation: launch.seed?.author ? 'none' : held ? 'sandbox_with_credential' : 'sandbox',
    reviewed: rounds.at(-1)?.review?.answer !== undefined,
    baseline: steps.resultOf<Baseline>('baseline'),
    rounds,
    steps: steps.timings,
    hosts: mergeHosts([
      ...(steps.resultOf<HostContact[]>('prepare') ?? []),
      ...runs.flatMap(({ hosts }) => hosts),
      ...rounds.flatMap(({ grade }) => grade?.runs.find(({ hosts }) => hosts)?.hosts ?? []),
    ]),
    cost: costOf(attempt),
  };
}

function roundsOf({ steps }: Attempt): Round[] {
  const rounds: Round[] = [];
  for (let round = 1; ; round += 1) {
    const worked =
      steps.resultOf<{ worked?: Worked }>(`import-${round}`)?.worked ?? steps.resultOf<Worked>(`work-${round}`);
    const grade = steps.resultOf<Grade>(`grade-${round}`);
    if (!worked && !grade) return rounds;
    const review = steps.resultOf<Review>(`review-${round}`);
    rounds.push({ round, worker: worked?.run, answer: worked?.answer, candidate: grade?.candidate, grade, review });
  }
}

function costOf({ runtime, launch }: Attempt): Record<string, Usage> {
  const cost: Record<string, Usage> = {};
  for (const { data } of runtime.store.entries<EventOf<'spent'>>({
    subject: specSubject(launch.spec),
    type: 'spent',
  })) {
    if (data.attempt === launch.attempt) cost[data.role] = totalUsage([cost[data.role] ?? NO_USAGE, data.usage]);
  }
  return cost;
}

function mergeHosts(contacts: HostContact[]): HostContact[] {
  const merged = new Map<string, HostContact>();
  for (const contact of contacts) {
    const key = `${contact.host} ${contact.port} ${contact.allowed}`;
    merged.set(key, { ...contact, requests: contact.requests + (merged.get(key)?.requests ?? 0) });
  }
  return [...merged.values()];
}
