import { baseAt, listTips, type Tips } from '../delivery/base.js';
import type { Check } from '../delivery/forge.js';
import { acceptedTips } from '../delivery/known-tips.js';
import { Refusal } from '../model/errors.js';
import type { Examination, Finding } from '../model/formats.js';
import { describeFinding } from '../model/spec-text.js';
import { listed } from '../model/text.js';
import type { Progress } from './advance.js';
import { advance } from './advance.js';
import type { Blame } from './blame.js';
import { recordBlame } from './blame.js';
import { describeFailure } from './ci-failure.js';
import type { Landing } from './context.js';
import { examinationRefusal, verdictOn } from './examine.js';
import { ciOn, landTrain } from './land-train.js';
import type { Sealed } from './records.js';
import { excerpt } from './revise.js';
import type { Ready, Train } from './stack.js';
import { distinct, refOf, stack, tipOf } from './stack.js';
import { trainBrief } from './train-text.js';

/** A reviewer can still read this many changes at once. More go in the next train. */
export const MAX_TRAIN = 20;
const MAX_CHECKS = 5;

/** What a train must pass. `review` includes the tests. */
type Stage = 'tests' | 'review' | 'ci';

interface Failure {
  stage: Stage;
  /** One sentence, with nothing hidden in it. */
  reason: string;
  detail: string;
  /** Their output is fetched only for a culprit. */
  red?: Check[];
  findings?: Finding[];
}

interface Culprit {
  /** The first members of a train, of which the last is the culprit. Without it they pass. */
  train: Train;
  failure: Failure;
}

/**
 * Merges what it can of these together, and sends back each that makes the rest fail. Gives what became of at least
 * one; the others are as they were. Every verdict is kept by its commit, so a repeat soon gets back to where it was.
 */
export async function mergeTogether(landing: Landing, ready: Ready[]): Promise<Map<string, Progress>> {
  const tips = await acceptedTips(landing, landing.forge);
  const { commit: base, branch } = await baseAt(landing, tips);
  const outcomes = new Map<string, Progress>();
  const culprits: Ready[] = [];
  const alone = async ({ passed: { id }, intent }: Ready): Promise<void> =>
    void outcomes.set(id, await advance(landing, id, intent));

  for (let left = ready.slice(0, MAX_TRAIN); left.length > 0; ) {
    const train = await stack(landing, base, left);
    const [first = left[0] as Ready, second] = train.members;
    if (!second && train.witnesses.length === 0) {
      // A culprit's worker must find the rest merged, so what would first need a rebuild goes on as a train of one.
      if (culprits.length === 0 || (train.members.length > 0 && first.passed.base === base)) await alone(first);
      if (culprits.length === 0 || outcomes.size > 0 || train.members.length === 0) break;
    }
    landing.tell(
      `Trying ${listed(
        train.members.map(({ passed }) => passed.id),
        MAX_TRAIN,
      )} together.`,
    );
    const failure = (await failureOf(landing, train, 'review')) ?? (await failureOf(landing, train, 'ci'));
    if (!failure) {
      await landTrain(landing, train, tips, await examineTrain(landing, train, 'review'));
      for (const { passed } of train.members) outcomes.set(passed.id, { kind: 'merged' });
      break;
    }
    const found = await bisect(landing, { train, failure });
    const baseFailure = found.train.members.length === 1 && (await failureOfBase(landing, base, tips, found.failure));
    if (baseFailure)
      throw new Refusal(`${branch} fails without any of this work. ${baseFailure}`, {
        fix: `Mend ${branch}, or merge by itself a spec that does. Then merge again.`,
        commands: ['relay merge --all'],
      });
    const culprit = found.train.members.at(-1) as Ready;
    recordBlame(landing, culprit.passed.id, await blameFor(landing, found));
    culprits.push(culprit);
    left = left.filter(({ passed }) => passed !== culprit.passed);
  }
  // Each is sent back here, unless nothing that it failed beside could be merged. Then it is tried again.
  for (const { passed, intent } of culprits) {
    const progress = await advance(landing, passed.id, { ...intent, gather: true });
    if (progress.kind !== 'ready') outcomes.set(passed.id, progress);
  }
  if (outcomes.size === 0) throw new Error('A train merged nothing and sent nothing back.');
  return outcomes;
}

async function bisect(landing: Landing, whole: Culprit): Promise<Culprit> {
  const { stage } = whole.failure;
  let found = whole;
  for (let passing = 0; found.train.members.length - passing > 1; ) {
    const half = Math.floor((passing + found.train.members.length) / 2);
    const train = { ...whole.train, members: whole.train.members.slice(0, half) };
    landing.tell(`${found.failure.reason} Trying the first ${half}.`);
    const failure = await failureOf(landing, train, stage, true);
    if (failure) found = { train, failure };
    else passing = half;
  }
  return found;
}

/** Undefined if it passes. It throws a `NotYet` while the verdict is still to come. `probing`: it is not about to land. */
async function failureOf(landing: Landing, train: Train, stage: Stage, probing = false): Promise<Failure | undefined> {
  if (stage !== 'ci') {
    const { verdict, grade_failure = '', review } = (await examineTrain(landing, train, stage)).details;
    if (verdict === 'passed') return undefined;
    if (verdict === 'tests_failed') return { stage: 'tests', reason: 'The tests fail.', detail: grade_failure };
    const detail = [...(review?.open ?? []).map(describeFinding), ...(review?.answer?.limitations ?? [])].join('\n');
    return { stage, reason: 'The reviewer does not pass it.', detail, findings: review?.open };
  }
  const ci = await ciOn(landing, train, probing ? undefined : await examineTrain(landing, train, 'review'));
  return ci.state === 'red'
    ? { stage, reason: ci.reason, detail: '', red: ci.checks.filter(({ state }) => state === 'red') }
    : undefined;
}

/** Bisection takes it that the base passes, so that is checked before a first member is blamed. */
async function failureOfBase(
  landing: Landing,
  base: string,
  tips: Tips,
  { stage }: Failure,
): Promise<string | undefined> {
  if (stage === 'review') return undefined;
  if (stage === 'ci') {
    // A base that combines the two branches is on no forge.
    const ci = listTips(tips).includes(base) ? await landing.forge.ci(base, landing.config.integration) : undefined;
    return ci?.state === 'red' ? ci.reason : undefined;
  }
  const { details } = await verdictOn(landing, {
    ...{ kind: 'train', base, commit: base, test: true },
    again: landing.awaited ? [] : ['tests_failed', 'unanswered'],
  });
  return details.verdict === 'passed' ? undefined : details.reason;
}

async function examineTrain(landing: Landing, train: Train, stage: Stage): Promise<Sealed<Examination>> {
  const { base, members, witnesses } = train;
  const sealed = await verdictOn(landing, {
    ...{ kind: 'train', base, commit: tipOf(train), test: true },
    train: { members: members.map(refOf), witnesses },
    brief: stage === 'review' ? trainBrief(landing.config, train) : undefined,
    again: landing.awaited ? [] : ['unanswered'],
  });
  if (sealed.details.verdict === 'unanswered') throw examinationRefusal(landing, sealed, 'relay merge --all');
  return sealed;
}

async function blameFor(landing: Landing, { train, failure }: Culprit): Promise<Blame> {
  const { launch } = (train.members.at(-1) as Ready).passed;
  const others = train.members.slice(0, -1);
  const unseen = others.filter(
    ({ passed: { spec } }) => spec.checks?.length || spec.tests?.some(({ hidden }) => hidden),
  );
  const beside = others.map(({ passed }) => passed.id);
  const details = failure.red
    ? await Promise.all(failure.red.slice(0, MAX_CHECKS).map((check) => describeFailure(landing, check)))
    : [failure.detail];
  const named = [...beside, ...train.witnesses.map(({ spec }) => spec)];
  return {
    ...{ attempt: launch.attempt, sha256: launch.spec_sha256, commit: tipOf(train), beside },
    witnesses: distinct([...train.witnesses, ...unseen.map(refOf)]),
    reason: `It fails ${named.length > 0 ? `together with ${listed(named)}` : 'on the new base'}. ${failure.reason}`,
    detail: details.map(excerpt).join('\n'),
    findings: failure.findings,
  };
}
