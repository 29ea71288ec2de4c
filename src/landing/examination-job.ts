import type { EvidenceFolder } from '../evidence/folder.js';
import { maskTestNames } from '../evidence/masked-policy.js';
import { diffText } from '../git/diff.js';
import { readCommit } from '../git/objects.js';
import { takeBaseline } from '../grading/baseline.js';
import type { Combination, PassedAttempt } from '../grading/combination.js';
import { combinationFailure, combinationPolicy, combinedInputs } from '../grading/combination.js';
import type { RunContext } from '../grading/context.js';
import { readerOf } from '../grading/context.js';
import { gradeCandidate } from '../grading/grade.js';
import { testCommit } from '../grading/tip.js';
import type { Job, JobContext } from '../jobs/job.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import { prepare, review, type Session } from '../jobs/session.js';
import type { Config } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import type { ExaminationRequest } from '../model/events.js';
import type { AttemptRef, Examination, Review } from '../model/formats.js';
import { suspensionOf } from '../model/setback.js';
import { listed, oneLine } from '../model/text.js';
import { totalUsage } from '../model/usage.js';
import { type PendingExamination, pendingExamination, pendingExaminations } from './examination-state.js';
import { loadCombination } from './passed.js';
import { addRecord } from './records.js';

type Findings = Pick<
  Examination,
  'verdict' | 'reason' | 'runs' | 'review' | 'baseline' | 'grade' | 'grade_failure' | 'train'
>;

/** A verdict holds for these alone. */
export function keyOf(
  { policy, reviewer }: Config,
  { base, commit, test, brief, train }: Omit<ExaminationRequest, 'key' | 'by'>,
): string {
  return sha256(
    JSON.stringify([base, commit, test, policy, brief === undefined || reviewer, ...(train ? [train] : [])]),
  );
}

export function examinationJobs(runtime: Runtime): Job[] {
  return pendingExaminations(runtime.store).flatMap((pending) =>
    pending.request.by === 'daemon' ? examinationJob(runtime, pending) : [],
  );
}

/** Relay's own tests and review of a commit that no spec made. It ends with a sealed record, or is withdrawn. */
export function examinationJob(
  runtime: Runtime,
  pending: PendingExamination,
  tell = (news: string): void => runtime.log.info(news),
): Job {
  const { store, config } = runtime;
  const { kind, subject, seq, request } = pending;
  const { key, base, commit, train } = request;
  const series = { kind, name: 'checks' };
  const sealed = (found: Findings): Examination => ({
    version: 1,
    key,
    base,
    commit,
    train,
    reviewed: found.review?.answer !== undefined,
    ...found,
  });
  const state: Job['state'] = () => {
    const now = pendingExamination(store, kind);
    return now?.seq === seq && keyOf(config, request) === key ? { ...now, limits: config.limits } : undefined;
  };
  return {
    subject,
    state,
    async run(context): Promise<void> {
      store.append(subject, 'examining', { key });
      await addRecord(runtime, series, async (evidence, number) => {
        // A crash may have left files that were never sealed.
        await evidence.clear();
        return sealed(await inspect(sessionFor(runtime, context, pending, evidence, number), pending, tell));
      });
    },
    async record(setback): Promise<void> {
      if (!state()) return;
      const { reason } = setback;
      if (setback.kind !== 'give_up')
        return void store.append(subject, 'examination_delayed', {
          delay: suspensionOf(setback, reason),
        });
      await addRecord(runtime, series, async () =>
        sealed({ verdict: 'unanswered', reason: `The examination gave no verdict. ${reason}`, runs: [] }),
      );
    },
  };
}

function sessionFor(
  runtime: Runtime,
  context: JobContext,
  { kind, request }: PendingExamination,
  evidence: EvidenceFolder,
  number: number,
): Session {
  const { store } = runtime;
  // All reviews of one diff share one `limits.usd`.
  const subject = `examination:${request.key}`;
  return {
    ...{ runtime, context, evidence, id: `${kind}-${number}` },
    env: { RELAY_SPEC: kind, RELAY_ATTEMPT: String(number), RELAY_ROUND: '1' },
    account: {
      spent: () => totalUsage(store.entries({ subject, type: 'review_spent' }).map(({ data }) => data)),
      charge: (usage) => store.append(subject, 'review_spent', usage),
    },
  };
}

async function inspect(
  session: Session,
  { kind, request: { base, commit, test, brief, train } }: PendingExamination,
  tell: (news: string) => void,
): Promise<Findings> {
  const { runtime, context, evidence, id } = session;
  const { reviewer: agent } = runtime.config;
  const unreviewed = brief === undefined || agent === 'none';
  const found: Findings = { verdict: 'passed', reason: 'Nothing was reviewed.', runs: [] };
  if (!test && unreviewed) return found;

  const policy = train ? combinationPolicy(runtime.config.policy) : runtime.config.policy;
  await evidence.write('policy.json', JSON.stringify(policy, null, 2));
  const combination = train && (await loadCombination(runtime, train));
  const prepared = await prepare(session, train ? base : commit);
  if (test) {
    tell(`Running the tests on ${commit.slice(0, 12)}.`);
    const bench = { ...benchOf(runtime), policy: maskTestNames(policy, (text) => evidence.redact(text)) };
    const place = { bench, prepared, evidence: evidence.within('tests'), id: `${id}-tests`, signal: context.signal };
    // A linter that main already fails must not keep main from being brought in.
    const earlier = kind === 'upkeep' ? (await readCommit(runtime.repository, commit)).parents : [base];
    const { failure, ...tested } = await (combination
      ? gradeTrain(place, combination, commit)
      : testTip(session, place, earlier));
    Object.assign(found, tested);
    if (failure) return { ...found, verdict: 'tests_failed', reason: `The tests fail on ${commit}: ${failure}` };
  }
  if (unreviewed) return found;

  context.demandUnpaused();
  tell(`Reviewing ${base.slice(0, 12)}..${commit.slice(0, 12)}.`);
  const diff = await diffText(runtime.repository, base, commit);
  await evidence.write('candidate.diff', diff);
  const waived = combination?.members.flatMap(({ launch }) => launch.waivers.map(({ finding }) => finding)) ?? [];
  const subject = { brief, sha256: sha256(brief), criteria: 1, base, candidate: commit, diff, earlier: [], waived };
  const result = await review(
    { ...session, id: `${id}-review`, evidence: evidence.within('review') },
    { agent, prepared: await prepare(session, prepared, commit), subject },
  );
  return { ...found, ...verdictOf(result), review: result };
}

type Tested = Partial<Findings> & { failure?: string };

async function testTip(session: Session, place: RunContext, earlier: string[]): Promise<Tested> {
  const { passed, reason, runs } = await testCommit(
    place,
    earlier.map((commit) => () => prepare(session, commit)),
  );
  return { runs, ...(!passed && { failure: reason }) };
}

/** A notice or a forge may get the reason, so it names nothing hidden. The grade does. */
async function gradeTrain(place: RunContext, asked: Combination, commit: string): Promise<Tested> {
  const { repository, policy } = place.bench;
  const combination = { ...asked, witnesses: await stillPassing(place, asked.witnesses) };
  const context = { ...place, ...combinedInputs(combination, policy) };
  const baseline = await takeBaseline({ ...context, evidence: place.evidence.within('baseline') });
  const grade = await gradeCandidate(context, baseline, commit);
  const failure = await combinationFailure(
    { repository, policy, spec: context.spec, read: readerOf(place) },
    combination,
    grade,
  );
  const refs = (all: PassedAttempt[]): AttemptRef[] => all.map(({ launch: { spec, attempt } }) => ({ spec, attempt }));
  const train = { members: refs(combination.members), witnesses: refs(combination.witnesses) };
  return { train, baseline, grade, grade_failure: failure, failure: failure && oneLine(failure, 1000) };
}

/** Later work may have made a witness's checks false on the base, which is no fault of the train. */
async function stillPassing(place: RunContext, witnesses: PassedAttempt[]): Promise<PassedAttempt[]> {
  const passing: PassedAttempt[] = [];
  for (const [index, witness] of witnesses.entries()) {
    const inputs = combinedInputs({ members: [], witnesses: [witness] }, place.bench.policy);
    const evidence = place.evidence.within(`witness-${index + 1}`);
    if ((await takeBaseline({ ...place, ...inputs, evidence })).proves !== 'red') passing.push(witness);
  }
  return passing;
}

function verdictOf({ verdict, open, problems, answer }: Review): Pick<Examination, 'verdict' | 'reason'> {
  if (verdict === 'pass') return { verdict: 'passed', reason: 'The review passed.' };
  if (verdict === 'invalid')
    return { verdict: 'unanswered', reason: `The review gave no verdict: ${listed(problems)}.` };
  const claims = listed([...open.map(({ id, claim }) => `${id}: ${claim}`), ...(answer?.limitations ?? [])]);
  const reason = `The reviewer's verdict is ${verdict} (${oneLine(claims, 1000)}). It stands until a branch moves.`;
  return { verdict: 'review_failed', reason };
}
