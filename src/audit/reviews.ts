import { isDeepStrictEqual } from 'node:util';
import type { Finding, Launch, Result, Review, Round, Spec } from '../model/formats.js';
import { commandsOf, reproductionOf, uphold } from '../review/reproduce.js';
import { checkAnswer, openFindings } from '../review/verdict.js';
import type { ReadEvidence } from './sealed-folder.js';

interface Reviewed {
  launch: Launch;
  result: Result;
  spec: Spec;
  read: ReadEvidence;
}

/** Reads each reviewer's raw answer again, and checks that it was about the commit that was graded. */
export async function reviewProblems(attempt: Reviewed): Promise<string[]> {
  const { launch, result } = attempt;
  const problems: string[] = [];
  let earlier = (launch.seed?.findings ?? []).filter(
    (one) => !launch.waivers.some(({ finding }) => isDeepStrictEqual(finding, one)),
  );
  for (const round of result.rounds) {
    if (!round.review) continue;
    const found = [
      ...(await bindingProblems(attempt, round, round.review)),
      ...(await reproductionProblems(attempt, round.review)),
      ...(await answerProblems(attempt.read, attempt.spec.done.length, round.review, earlier)),
    ];
    problems.push(...found.map((problem) => `The review of round ${round.round} ${problem}.`));
    earlier = round.review.open;
  }
  return problems;
}

async function bindingProblems({ launch, result, read }: Reviewed, round: Round, { shown }: Review): Promise<string[]> {
  const problems: string[] = [];
  if (shown.candidate !== round.candidate) problems.push(`is of ${shown.candidate}, not of ${round.candidate}`);
  if (shown.base !== launch.base) problems.push(`is against the base ${shown.base}, not ${launch.base}`);
  if (shown.spec_sha256 !== launch.spec_sha256) problems.push('is for another spec');
  const diff = `round-${round.round}/candidate.diff`;
  // A stored diff with a secret masked in it no longer has the hash of the one that was shown.
  if (result.files[diff] !== shown.diff_sha256 && !(await read(diff)).includes('[redacted]')) {
    problems.push(`was shown something other than ${diff}`);
  }
  return problems;
}

async function reproductionProblems({ read }: Reviewed, review: Review): Promise<string[]> {
  const { earlier, open, shown, reproductions = [] } = review;
  const recorded = reproductions.map(({ finding, command }) => ({ finding, command }));
  if (!isDeepStrictEqual(recorded, commandsOf([...earlier, ...open])))
    return ["does not record each blocker's command"];
  const problems: string[] = [];
  for (const one of reproductions) {
    if (one.run.commit !== shown.candidate) problems.push(`ran the command of ${one.finding} on another commit`);
    const { result } = await reproductionOf(one, one.run, read);
    if (result !== one.result) problems.push(`records ${one.finding} as ${one.result}, but its run gives ${result}`);
  }
  return problems;
}

export async function answerProblems(
  read: ReadEvidence,
  criteria: number,
  review: Review,
  earlier: Finding[],
): Promise<string[]> {
  if (!isDeepStrictEqual(review.earlier, earlier)) return ['was not given the findings that were still open'];
  if (review.verdict === 'invalid') return [];
  if (!review.answer_file) return ['has a verdict but no raw answer'];
  const raw = checkAnswer(String(await read(review.answer_file)), { criteria, earlier });
  if (!raw.ok) return [`rests on an answer that is not acceptable: ${raw.problems.join('; ')}`];
  const { answer, upheld } = uphold(raw.value, review.reproductions?.slice(0, commandsOf(earlier).length) ?? []);
  if (answer.verdict !== review.verdict) {
    return [`is recorded as ${review.verdict}, but ${review.answer_file} says ${answer.verdict}`];
  }
  const same = isDeepStrictEqual(
    [review.answer, review.open, review.upheld ?? []],
    [answer, openFindings(answer, earlier), upheld],
  );
  return same ? [] : [`does not agree with ${review.answer_file}`];
}
