import { isDeepStrictEqual } from 'node:util';
import { isAncestor } from '../git/base.js';
import { treeOf } from '../git/objects.js';
import { rebuildOn } from '../git/rebuild.js';
import { startingCommit } from '../grading/candidate.js';
import type { AttemptEnding } from '../model/attempt-ending.js';
import { acceptedAt } from '../model/exceptions.js';
import type { Disposition, Finding, Review, Seed } from '../model/formats.js';
import type { RoundStart, Worked } from '../model/steps.js';
import { listed } from '../model/text.js';
import { contestedBlockers, deadlockedBlockers, dispositionProblem } from '../review/dispositions.js';
import { brokenBaseEnding } from './broken-base.js';
import type { Attempt } from './context.js';
import { ALREADY_GREEN, contestedEnding, gradeEnding, reviewEnding, workerEnding } from './endings.js';
import { Gates } from './gates.js';
import { keptWork } from './kept-work.js';
import { withHints, work } from './work.js';

const REWRITTEN =
  'The work conflicts with the base, whose history has been rewritten. It must be done again from the base.';

const ASK_FOR_PROOF =
  'Finish the change, and add a test that calls it, fails without it and passes with it. If no test can show this change, leave the work as it is or stop and ask: the owner then decides.';

/** One attempt, top to bottom. It runs from the top again on resuming; `steps` skips what is done. */
export async function runSteps(attempt: Attempt): Promise<AttemptEnding> {
  const { steps, launch, spec } = attempt;
  const { store, repository, config } = attempt.runtime;
  const { base, seed } = launch;
  const { reviewer, policy } = config;
  const submitted = seed?.kind === 'submitted';
  const gates = new Gates(attempt);

  await steps.run('prepare', async () => (await gates.prepared()).hosts);
  const baseline = await steps.run('baseline', () => gates.baseline());
  if (baseline.proves === 'already_green') return ALREADY_GREEN;
  const broken = submitted ? undefined : await brokenBaseEnding(attempt, baseline);
  if (broken) return broken;

  let start: RoundStart = seed ? await steps.run('rebuild', () => startFrom(attempt, seed)) : { needsWorker: true };
  if (submitted && start.needsWorker) return { outcome: 'worker_error', reason: start.feedback as string };
  let findings: Finding[] = (seed?.findings ?? []).filter(
    (one) => !launch.waivers.some(({ finding }) => isDeepStrictEqual(finding, one)),
  );
  const revisions: Disposition[][] = [];
  /** The tree of each round that a reviewer saw. */
  const reviewed: string[] = [];
  let mayAskForProof = !submitted;
  const reviews: Review[] = [];
  let accepted = start.tree ? acceptedAt(launch) : undefined;

  for (let round = 1; ; round += 1) {
    let tree = start.tree as string;
    let worked: Awaited<ReturnType<typeof work>> | undefined;
    if (start.needsWorker) {
      const from = await startingCommit(repository, { base, spec, policy, tree: start.tree });
      worked = await work(attempt, () => gates.preparedForWorker(start.tree && from), {
        round,
        start: from,
        feedback: start.feedback,
        accepted,
        findings,
        reproductions: reviews.at(-1)?.reproductions,
      });
      if (!worked.imported) return workerEnding(worked, keptWork(store, launch));
      if ('refused' in worked.imported) return { outcome: 'worker_error', reason: worked.imported.refused };
      tree = worked.imported.tree;
    }

    const grade = withHints(
      await steps.run(`grade-${round}`, () => gates.grade(round, tree, baseline, !worked)),
      worked?.imported,
    );
    const graded = await treeOf(repository, grade.candidate);
    accepted = grade.accepted;
    if (grade.outcome === 'unproven' && mayAskForProof) {
      mayAskForProof = false;
      start = { tree: graded, needsWorker: true, feedback: `${grade.feedback}\n\n${ASK_FOR_PROOF}` };
      continue;
    }
    if (grade.outcome !== 'passed') return gradeEnding(launch, grade, keptWork(store, launch), worked?.run);

    if (worked && reviewed.length > 0) {
      const problem = revisionProblem(worked, findings, graded !== reviewed.at(-1));
      if (problem) return { outcome: 'review_failed', reason: problem, signature: problem };
      revisions.push(worked.answer?.dispositions ?? []);
    }

    if (reviewer !== 'none') {
      const review = await steps.run(`review-${round}`, () => gates.review(round, reviewer, grade, findings));
      reviewed.push(graded);
      if (review.verdict !== 'pass') {
        findings = review.open;
        const resume = keptWork(store, launch) as Seed;
        reviews.push(review);
        if (review.verdict !== 'revise') return reviewEnding(review, reviewed.length, resume);
        const isLast = submitted || reviewed.length >= launch.limits.review_rounds;
        const [declined, deadlocked] = [contestedBlockers(findings, revisions), deadlockedBlockers(reviews, isLast)];
        if (declined.length + deadlocked.length > 0) return contestedEnding(declined, deadlocked, resume);
        if (isLast) return reviewEnding(review, reviewed.length, resume);
        start = { tree: graded, needsWorker: true };
        continue;
      }
    }
    return (await steps.run('deliver', () => gates.deliver(grade))).ending;
  }
}

/** Existing work, moved onto this attempt's base. A conflict, like feedback, is for a worker to mend. */
async function startFrom({ runtime, launch }: Attempt, seed: Seed): Promise<RoundStart> {
  const { tree, conflicts } = await rebuildOn(runtime.repository, {
    oldBase: seed.base,
    commit: seed.commit,
    newBase: launch.base,
  });
  // A conflicted file would carry in what the owner dropped from the history.
  if (conflicts.length > 0 && !(await isAncestor(runtime.repository, seed.base, launch.base)))
    return { needsWorker: true, feedback: [seed.feedback, REWRITTEN].filter(Boolean).join('\n\n') };
  const conflict =
    conflicts.length > 0 && `The base has moved, and the work conflicts with it in ${listed(conflicts, 50)}.`;
  const feedback = [seed.feedback, seed.failure, conflict].filter(Boolean).join('\n\n') || undefined;
  return { tree, needsWorker: feedback !== undefined, feedback };
}

function revisionProblem({ answer, answerProblem }: Worked, findings: Finding[], changed: boolean): string | undefined {
  if (answerProblem) return `The revision's answer could not be read: ${answerProblem}.`;
  const problem = dispositionProblem(findings, answer?.dispositions ?? [], changed);
  return problem && `The revision ${problem}.`;
}
