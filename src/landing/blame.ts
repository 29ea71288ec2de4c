import { Refusal } from '../model/errors.js';
import type { DataOf } from '../model/events.js';
import type { AttemptRef } from '../model/formats.js';
import type { Landing } from './context.js';
import type { Passed } from './passed.js';
import { mergeSeries } from './publish.js';
import { subjectOf } from './records.js';
import { reseed } from './revise.js';

/** What a train found against one spec's work. It is journalled at once, since the rest may land with nobody watching. */
export type Blame = DataOf<'blamed'>;

export function recordBlame(landing: Landing, id: string, blame: Blame): void {
  const last = lastBlame(landing, id);
  if (last?.attempt !== blame.attempt || last.commit !== blame.commit)
    landing.store.append(subjectOf(mergeSeries(id)), 'blamed', blame);
}

function lastBlame({ store }: Landing, id: string): Blame | undefined {
  const blame = store.last({ subject: subjectOf(mergeSeries(id)), type: 'blamed' })?.data;
  return blame && blame.sha256 === store.spec(id)?.budget.sha256 ? blame : undefined;
}

/**
 * Merged specs that this one has failed beside, until its text is edited. Their checks and hidden tests are in no
 * repository, so only a train can show that it has been mended.
 */
export function witnessesOf(landing: Landing, id: string): AttemptRef[] {
  return lastBlame(landing, id)?.witnesses.filter(({ spec }) => isMerged(landing, spec)) ?? [];
}

/** The blame for this very work, once what it failed beside is merged. Until then, a worker could not see the failure. */
export function standingBlame(landing: Landing, { id, launch }: Passed): Blame | undefined {
  const blame = lastBlame(landing, id);
  if (blame?.attempt !== launch.attempt) return undefined;
  return blame.beside.length === 0 || blame.beside.some((other) => isMerged(landing, other)) ? blame : undefined;
}

/** Queues a revision, and gives the reason why the work is not merged. */
export function sendBack(landing: Landing, passed: Passed, { reason, detail, findings }: Blame): Refusal {
  reseed(landing, passed, reason, `${reason}\n${detail}`, findings);
  return new Refusal(
    landing.store.spec(passed.id)?.verdict?.reason ?? `${reason} A revision is queued for the daemon.`,
  );
}

function isMerged({ store }: Landing, id: string): boolean {
  return store.spec(id)?.state === 'merged';
}
