import type { Change } from '../git/diff.js';
import { ignoredPaths } from '../git/ignored.js';
import type { Baseline, Grade, Intrusions } from '../model/formats.js';
import { setupOutputs } from '../workspace/prepare.js';
import type { GradeContext } from './context.js';
import { judgeCandidate, workerChanges } from './judge.js';
import { judgeLive } from './live-judging.js';
import { withDiff } from './obstacle.js';
import { addedSecrets } from './secrets.js';

const MAX_LISTED = 1000;

export async function gradeCandidate(context: GradeContext, baseline: Baseline, candidate: string): Promise<Grade> {
  const { result, runs } = await judgeLive(context, baseline.runs, async (judging): Promise<Omit<Grade, 'runs'>> => {
    const intrusions = await intrusionsIn(context, await workerChanges(judging, candidate));
    const { obstacle: allowance, ...judgement } = await judgeCandidate(judging, candidate, intrusions);
    if (!allowance) return judgement;
    const obstacle = await withDiff(judging, candidate, allowance);
    return { ...judgement, obstacle: { ...obstacle, diff: context.evidence.redact(obstacle.diff) } };
  });
  return { ...result, runs };
}

async function intrusionsIn({ bench, prepared }: GradeContext, changes: Change[]): Promise<Intrusions | undefined> {
  const added = changes.filter(({ before }) => !before).map(({ path }) => path);
  const { byBase } = await ignoredPaths(bench.repository, prepared.base, added);
  const ignored = [...new Set([...byBase, ...added.filter(setupOutputs(prepared))])].sort().slice(0, MAX_LISTED);
  // A forced dependency folder fails as it is; scanning it would only take long.
  const secrets = ignored.length > 0 ? [] : await addedSecrets(bench.repository, changes);
  return ignored.length > 0 || secrets.length > 0 ? { ignored, secrets } : undefined;
}
