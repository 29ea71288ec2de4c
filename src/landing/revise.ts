import { join } from 'node:path';
import type { ChangeRequest, Ci } from '../delivery/forge.js';
import { attemptDir } from '../evidence/folder.js';
import { Refusal } from '../model/errors.js';
import { keptProof, workerOf } from '../model/facts.js';
import type { Finding, Seed } from '../model/formats.js';
import type { SpecRecord } from '../model/spec-record.js';
import { fenced, listed, oneLine, printable, shellQuote } from '../model/text.js';
import { describeFailure } from './ci-failure.js';
import type { Landing } from './context.js';
import type { Passed } from './passed.js';
import { mergeSeries } from './publish.js';
import { subjectOf } from './records.js';

const MAX_ITEM = 8000;
const MAX_ITEMS = 10;

/** Sends passed work through the gates again. Past its cap on rebuilds or revisions, the spec is blocked instead. */
export function reseed(
  { store, home }: Landing,
  passed: Passed,
  reason: string,
  feedback?: string,
  findings?: Finding[],
): void {
  const { id, base, commit, launch, result } = passed;
  const { inbox } = store.spec(id) as SpecRecord;
  if (inbox.status !== 'admitted') {
    const approve = `relay approve ${shellQuote(join(attemptDir(home, id, launch.attempt), 'spec'))}`;
    throw new Refusal(`${reason} The work must go through the gates again, but may not run.`, {
      fix: inbox.reason ?? `Put ${inbox.file} and its approval back in the inbox, or run \`${approve}\`.`,
      ...(inbox.status === 'removed' && { commands: [approve, `relay dismiss ${id}`] }),
    });
  }
  const seed: Seed = {
    kind: feedback ? 'feedback' : 'rebuild',
    base,
    commit,
    feedback,
    findings,
    worker: workerOf(launch, result.rounds),
    proof: keptProof(result.rounds.at(-1)?.grade, launch.attempt),
  };
  store.apply(id, { type: 'reseeded', seed, reason });
}

/** Starts a revision for red CI, or for requests that have not had one, and gives the reason. */
export async function reviseIfAsked(
  landing: Landing,
  passed: Passed,
  ci: Ci,
  requests: ChangeRequest[],
): Promise<string | undefined> {
  const { store } = landing;
  const subject = subjectOf(mergeSeries(passed.id));
  const answered = store.entries({ subject, type: 'revising' }).flatMap(({ data }) => data.requests);
  const fresh = requests.filter(({ id }) => !answered.includes(id));
  const red = ci.checks.filter(({ state }) => state === 'red');
  if (red.length + fresh.length === 0) return undefined;

  const reason = [red.length > 0 && ci.reason, fresh.length > 0 && askedBy(fresh)].filter(Boolean).join(' ');
  const feedback = fresh.slice(0, MAX_ITEMS).map(({ text }) => `A maintainer asks for changes:\n${excerpt(text)}`);
  for (const check of red.slice(0, MAX_ITEMS - feedback.length))
    feedback.push(`A required CI check fails on this work:\n${excerpt(await describeFailure(landing, check))}`);
  store.transaction(() => {
    reseed(landing, passed, reason, feedback.join('\n\n'));
    store.append(subject, 'revising', { requests: requests.map(({ id }) => id) });
  });
  return reason;
}

/** Someone else's words, for a worker's prompt. */
export function excerpt(text: string): string {
  return fenced(printable(text).slice(0, MAX_ITEM));
}

export function askedBy(requests: ChangeRequest[]): string {
  return `Changes were requested by ${listed([...new Set(requests.map(({ author }) => oneLine(author)))])}.`;
}
