import type { Launch, Result, Round } from '../model/formats.js';

const GRADED_OUTCOMES: readonly string[] = ['tests_failed', 'scope', 'no_change', 'drift', 'unproven'];

/** Where the recorded outcome does not follow from the recorded grades and reviews. */
export function outcomeProblems(launch: Launch, result: Result): string[] {
  const { rounds, outcome } = result;
  const last = rounds.at(-1);
  const problems = rounds.flatMap((round, index) => roundProblems(round, index + 1, round === last));
  const demand = (holds: boolean, problem: string): void => void (holds || problems.push(problem));

  demand(
    result.base === launch.base,
    `The result is for the base ${result.base}, but it was launched on ${launch.base}.`,
  );
  const graded = rounds.findLast(({ grade }) => grade)?.grade?.candidate;
  demand(
    result.candidate === graded,
    `The verdict is given for ${result.candidate ?? 'no commit'}, but ${graded ?? 'no commit'} was graded.`,
  );
  demand(result.reviewed === (last?.review?.answer !== undefined), '`reviewed` does not agree with the last round.');
  const askedForProof = Number(rounds.some(({ grade }) => grade?.outcome === 'unproven'));
  demand(
    rounds.length <= Math.max(1, launch.limits.review_rounds) + askedForProof,
    'There are more rounds than its limit allows.',
  );
  demand(!launch.seed?.author || result.isolation === 'none', 'Work built elsewhere is recorded as isolated.');

  const gradeSays = `The outcome is ${outcome}, but the last grade is ${last?.grade?.outcome ?? 'absent'}.`;
  const reviewSays = `The outcome is ${outcome}, but the last review is ${last?.review?.verdict ?? 'absent'}.`;
  if (GRADED_OUTCOMES.includes(outcome)) demand(last?.grade?.outcome === outcome, gradeSays);
  if (outcome === 'passed' || outcome === 'review_failed') demand(last?.grade?.outcome === 'passed', gradeSays);
  if (outcome === 'review_failed') demand(last?.review?.verdict !== 'pass', reviewSays);
  if (outcome === 'passed') {
    demand(launch.reviewer === 'none' || last?.review?.verdict === 'pass', reviewSays);
    demand(result.baseline?.proves !== 'already_green', "It passed, but the spec's tests already passed on the base.");
    demand(result.delivered_under !== undefined, 'It passed, but no approval or grant is recorded for its delivery.');
  }
  return problems;
}

function roundProblems({ round, candidate, grade, review }: Round, position: number, isLast: boolean): string[] {
  const problems: string[] = [];
  if (round !== position) problems.push(`Round ${position} is numbered ${round}.`);
  if (candidate !== grade?.candidate) {
    problems.push(`Round ${round} names the commit ${candidate}, but ${grade?.candidate ?? 'none'} was graded.`);
  }
  if (review && grade?.outcome !== 'passed') problems.push(`Round ${round} was reviewed without passing its tests.`);
  if (!isLast && review?.verdict !== 'revise' && grade?.outcome !== 'unproven')
    problems.push(`Round ${round} asked for no revision, yet one follows.`);
  return problems;
}
