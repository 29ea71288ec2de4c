import { flatMapInSlices, slices } from '../host/slices.js';
import { describeExceptions } from '../model/exceptions.js';
import type { Exception, Grade, Proof } from '../model/formats.js';
import { proofText } from '../model/proof-text.js';
import { paragraphs } from '../model/spec-text.js';
import { counted, listed, oneLine, printable } from '../model/text.js';
import type { JudgeContext } from './context.js';
import { describeFaults, type Fault } from './faults.js';
import type { Allowance } from './obstacle.js';
import { testResults } from './results.js';
import type { Trial } from './trial.js';

export type GradeSummary = Pick<Grade, 'outcome' | 'reason' | 'feedback' | 'failures' | 'proof'>;

/** How many a grade lists. */
export const MAX_FAILURES = 1000;

const LOG_TAIL = 4000;
const HIDDEN_FAILED = 'The visible tests and checks pass, but a hidden one does not.';

export async function failedSummary(
  judging: JudgeContext,
  { decisive: { run, faults }, restored }: Trial,
): Promise<GradeSummary> {
  const outcome = run.drift.length > 0 ? 'drift' : 'tests_failed';
  const tree = restored ? 'With the installed tests restored: ' : '';
  if (run.hidden) {
    const reason = `${HIDDEN_FAILED} ${tree}${await describeFaults(faults)}`;
    return { outcome, reason, feedback: HIDDEN_FAILED, failures: ['hidden'] };
  }
  return {
    outcome,
    reason: tree + (await describeFaults(faults)),
    feedback: paragraphs(tree + (await describeFaults(faults, 50)), ...(await outputOf(judging, faults))),
    failures: firstFailures(faults),
  };
}

export async function passedSummary(
  { spec, policy, read }: JudgeContext,
  { decisive: { run } }: Trial,
): Promise<GradeSummary> {
  const results = await testResults(run, read);
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for await (const slice of slices(results)) for (const { status } of slice) counts[status] += 1;
  const suites = (lint: boolean, green: boolean): string[] =>
    run.suites.flatMap(({ name, format, exit_code }, index) =>
      format === 'exit-code' && Boolean(policy.suites[index]?.lint) === lint && (exit_code === 0) === green
        ? oneLine(name)
        : [],
    );
  const [byStatus, linted, unlinted] = [suites(false, true), suites(true, true), suites(true, false)];
  const own = [...(spec.tests ?? []), ...(spec.checks ?? [])];
  const reason = [
    results.length > 0 && `${counted(counts.passed, 'test')} passed.`,
    counts.skipped > 0 && `${counts.skipped} skipped.`,
    counts.failed > 0 && `${counts.failed} failed that the policy lists as known or flaky.`,
    run.rerun > 0 && `Flaky tests took ${counted(run.rerun, 'rerun')} of the ${policy.flaky_reruns} allowed.`,
    byStatus.length > 0 && `Passed by exit status alone, which is weaker: ${listed(byStatus)}.`,
    linted.length > 0 && `Also passed: ${listed(linted)}.`,
    unlinted.length > 0 && `Failing, as on the base: ${listed(unlinted)}.`,
    run.checks.length > 0 && `${counted(run.checks.length, 'check')} passed.`,
    own.some(({ hidden }) => hidden) && 'What is hidden passed too.',
  ]
    .filter(Boolean)
    .join(' ');
  return { outcome: 'passed', reason, feedback: reason, failures: [] };
}

/** A candidate that passed its tests, now judged by what they show. The reason leads with that. */
export function withProof(passed: GradeSummary, proof: Proof): GradeSummary {
  const isBroken = proof.control?.status === 'broken';
  const told = (isOwner: boolean): string => {
    const { proof: redToGreen, control, survivors } = proofText(proof, { isOwner, most: 3 });
    if (isBroken) return control as string;
    return [redToGreen, proof.status !== 'missing' && control, survivors, passed.reason].filter(Boolean).join(' ');
  };
  const texts = { reason: told(true), feedback: told(false), proof };
  if (isBroken) return { ...texts, outcome: 'tests_failed', failures: ['control'] };
  return {
    ...texts,
    ...(proof.status === 'missing'
      ? { outcome: 'unproven', failures: ['proof'] }
      : { outcome: 'passed', failures: [] }),
  };
}

/** A candidate that only the owner could let pass. With no proof it is `unproven`, so that its worker is asked for one first. */
export function withProofAsItStands(failed: GradeSummary, proof: Proof): GradeSummary {
  if (proof.status !== 'missing') return { ...failed, proof };
  const unproven = withProof(failed, proof);
  return { ...unproven, failures: [...failed.failures, ...unproven.failures] };
}

/** Says what the owner has accepted; and to the owner alone, what they still could. */
export function withExceptions(summary: GradeSummary, accepted: Exception[], obstacle?: Allowance): GradeSummary {
  // A proof says so itself.
  const what = describeExceptions(accepted.filter(({ kind }) => kind !== 'proof'));
  const note = what && ` The owner accepted ${what}.`;
  const advice = obstacle ? ` ${obstacleAdvice(obstacle)}` : '';
  return { ...summary, reason: summary.reason + note + advice, feedback: summary.feedback + note };
}

function obstacleAdvice({ paths, may_change, exceptions }: Allowance): string {
  if (exceptions) return `The candidate passes as it stands, but for ${describeExceptions(exceptions)}.`;
  const files = listed(paths.map((path) => oneLine(path)));
  const line = `may_change: ${printable(JSON.stringify(may_change))}`;
  return `The candidate passes as it stands; only its change to ${files} is in the way. If that change is right, approve the spec with this line, and it is graded again without a worker: ${line}`;
}

function firstFailures(faults: Fault[]): string[] {
  const failures = new Set<string>();
  for (const { kind, subject } of faults) if (failures.add(`${kind}: ${subject}`).size === MAX_FAILURES) break;
  return [...failures];
}

async function outputOf({ read }: JudgeContext, faults: Fault[]): Promise<string[]> {
  const details = faults.filter(({ detail }) => detail).slice(0, 5);
  const logs = [...new Set(await flatMapInSlices(faults, ({ log }) => log ?? []))].slice(0, 3);
  const tails = await Promise.all(logs.map(async (log) => String((await read(log)).subarray(-LOG_TAIL)).trim()));
  return [
    ...details.map(({ subject, detail }) => `${oneLine(subject)}\n${detail}`),
    ...tails.filter(Boolean).map((tail) => `The output ends:\n${tail}`),
  ].map(printable);
}
