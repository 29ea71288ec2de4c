import { whileWanted } from '../attempt/errand-watch.js';
import { dailyCapReached, spendingOn } from '../attempt/spending.js';
import type { EvidenceFolder, LogStream } from '../evidence/folder.js';
import { maskTestNames } from '../evidence/masked-policy.js';
import { diffText } from '../git/diff.js';
import { testCommit } from '../grading/tip.js';
import { benchOf } from '../jobs/runtime.js';
import { sha256 } from '../model/digest.js';
import { messageOf, Refusal } from '../model/errors.js';
import type { Examination, Review, Usage } from '../model/formats.js';
import { listed, oneLine } from '../model/text.js';
import { type Spending, totalUsage } from '../model/usage.js';
import { runReview } from '../review/review.js';
import { type Prepared, prepareBase } from '../workspace/prepare.js';
import { type Landing, NotYet } from './context.js';
import { addRecord, lastRecord, type Sealed, type Series, subjectOf } from './records.js';

/** How often the daemon begins on the same commits, when crashes or a silent reviewer leave no verdict. */
const MAX_TRIES = 3;

export interface Question {
  kind: 'promotion' | 'upkeep';
  base: string;
  commit: string;
  test: boolean;
  /** What the reviewer is told, with one criterion. Absent: there is no review. */
  brief?: string;
  /** The owner is asking, and may have failed tests run again. Nobody gets a second review of the same diff. */
  insist: boolean;
}

type Findings = Pick<Examination, 'verdict' | 'reason' | 'runs' | 'review'>;

/** A sealed pass for exactly these commits, made now or earlier. Anything less is a Refusal. */
export async function examine(landing: Landing, question: Question): Promise<Sealed<Examination>> {
  const { store, config } = landing;
  const { kind, base, commit, test, brief, insist } = question;
  const series: Series = { kind, name: 'checks' };
  const subject = subjectOf(series);
  const key = sha256(JSON.stringify([base, commit, test, config.policy, brief === undefined || config.reviewer]));
  let sealed = await lastRecord<Examination>(landing, series);
  const last = sealed?.details;
  // No change of settings lifts a veto.
  const vetoed = last?.verdict === 'review_failed' && last.base === base && last.commit === commit;
  const verdict = last && (vetoed || last.key === key) ? last.verdict : 'unanswered';

  if (!sealed || verdict === 'unanswered' || (verdict === 'tests_failed' && insist)) {
    const begun = store.last<{ key: string; tries: number }>({ subject, type: 'examining' })?.data;
    const tries = (begun?.key === key ? begun.tries : 0) + 1;
    if (tries > MAX_TRIES && !insist) {
      throw new Refusal(`${MAX_TRIES} examinations of ${commit} gave no verdict.`, { fix: 'Run `relay promote`.' });
    }
    const capped = brief !== undefined && dailyCapReached(store, config.limits);
    if (capped) throw new NotYet(capped.message);
    store.append(subject, 'examining', { key, tries });
    sealed = await addRecord<Examination>(landing, series, async (folder, number) => {
      const found = await inTime(landing, subject, (timed) =>
        inspect(timed, question, folder, number, spendingFor(landing, key)),
      );
      return { version: 1, key, base, commit, reviewed: found.review?.answer !== undefined, ...found };
    });
  }
  if (sealed.details.verdict === 'passed') return sealed;
  throw new Refusal(sealed.details.reason, { fix: `The record is ${landing.home.dir}/${sealed.path}.` });
}

/** An examination that runs past `limits.timeout` has no verdict, and holds up delivery no longer. */
function inTime(landing: Landing, subject: string, work: (timed: Landing) => Promise<Findings>): Promise<Findings> {
  return whileWanted(landing, { subject }, landing.signal, (signal) =>
    work({ ...landing, signal }).catch((error: unknown): Findings => {
      if (!signal.aborted || landing.signal.aborted) throw error;
      return {
        verdict: 'unanswered',
        reason: `The examination gave no verdict. ${messageOf(signal.reason)}`,
        runs: [],
      };
    }),
  );
}

async function inspect(
  landing: Landing,
  { kind, base, commit, test, brief }: Question,
  folder: EvidenceFolder,
  number: number,
  spending: Spending,
): Promise<Findings> {
  const { config, repository, signal, tell } = landing;
  const agent = config.reviewer;
  const unreviewed = brief === undefined || agent === 'none';
  const found: Findings = { verdict: 'passed', reason: 'Nothing was reviewed.', runs: [] };
  if (!test && unreviewed) return found;

  const bench = benchOf(
    landing,
    maskTestNames(config.policy, (text) => folder.redact(text)),
  );
  const id = `${kind}-${number}`;
  await folder.write('policy.json', JSON.stringify(config.policy, null, 2));
  const prepared = await prepare(landing, `${id}-setup`, commit, folder);
  if (test) {
    tell(`Running the tests on ${commit.slice(0, 12)}.`);
    const evidence = folder.within('tests');
    const { passed, reason, runs } = await testCommit({ bench, prepared, evidence, id: `${id}-tests`, signal });
    if (!passed) return { verdict: 'tests_failed', reason: `The tests fail on ${commit}: ${reason}`, runs };
    found.runs = runs;
  }
  if (unreviewed) return found;

  tell(`Reviewing ${base.slice(0, 12)}..${commit.slice(0, 12)}.`);
  const diff = await diffText(repository, base, commit);
  await folder.write('candidate.diff', diff);
  const review = await runReview({
    ...{ bench, prepared, config, agent, spending, signal },
    subject: { brief, sha256: sha256(brief), criteria: 1, base, candidate: commit, diff, earlier: [], waived: [] },
    id: `${id}-review`,
    env: { RELAY_SPEC: kind, RELAY_ATTEMPT: String(number), RELAY_ROUND: '1' },
    evidence: folder.within('review'),
  });
  return { ...found, ...verdictOf(review), review };
}

async function prepare(landing: Landing, id: string, base: string, folder: EvidenceFolder): Promise<Prepared> {
  let stream: LogStream | undefined;
  const log = (): LogStream => (stream = folder.stream('setup.log', { append: true }));
  return prepareBase(benchOf(landing), { id, base, log, signal: landing.signal }).finally(() => stream?.close());
}

function verdictOf({ verdict, open, problems, answer }: Review): Pick<Examination, 'verdict' | 'reason'> {
  if (verdict === 'pass') return { verdict: 'passed', reason: 'The review passed.' };
  if (verdict === 'invalid')
    return { verdict: 'unanswered', reason: `The review gave no verdict: ${listed(problems)}.` };
  const claims = listed([...open.map(({ id, claim }) => `${id}: ${claim}`), ...(answer?.limitations ?? [])]);
  const reason = `The reviewer's verdict is ${verdict} (${oneLine(claims, 1000)}). It stands until a branch moves.`;
  return { verdict: 'review_failed', reason };
}

/** All reviews of one diff share one `limits.usd`. */
function spendingFor(landing: Landing, key: string): Spending {
  const { store } = landing;
  const subject = `examination:${key}`;
  return spendingOn(landing, {
    spent: () => totalUsage(store.entries<Usage>({ subject }).map(({ data }) => data)),
    charge: (usage) => store.append(subject, 'review_spent', usage),
  });
}
