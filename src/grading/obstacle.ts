import { posix } from 'node:path';
import { type Change, diffText } from '../git/diff.js';
import type { Obstacle, TestChanges } from '../model/formats.js';
import { escapeGlob } from '../model/globs.js';
import type { JudgeContext } from './context.js';
import { ownerPath, pathRules } from './paths.js';
import { isRestored } from './restore.js';
import { tryCandidate } from './trial.js';

/** Beyond this many files, no owner would read the diff. */
const MAX_PATHS = 200;
const MAX_DIFF = 64 * 1024;

export type Allowance = Omit<Obstacle, 'diff'>;

/** Grades the candidate as if the spec allowed more and more, starting with `blocking`, until it passes. */
export async function findObstacle(
  judging: JudgeContext,
  { candidate, changes, tests }: { candidate: string; changes: Change[]; tests: TestChanges },
  blocking: string[],
): Promise<Allowance | undefined> {
  const { spec, policy } = judging;
  const rules = pathRules(policy, spec);
  const restored = changes.map(({ path }) => path).filter((path) => isRestored(rules, path));
  const steps = [[], tests.restored, restored, [...restored, ...tests.inline]].map((more) =>
    [...new Set([...blocking, ...more])].sort(),
  );
  for (const [step, allowed] of steps.entries()) {
    if (allowed.length === (steps[step - 1]?.length ?? 0) || allowed.length > MAX_PATHS) continue;
    const paths = allowed.map((path) => ownerPath(policy, path));
    const may_change = [...(spec.may_change ?? []), ...paths.map(escapeGlob)];
    const { decisive } = await tryCandidate(
      { ...judging, spec: { ...spec, may_change } },
      candidate,
      tests,
      'candidate',
    );
    if (decisive.faults.length === 0) return { paths, may_change };
  }
  return undefined;
}

export async function withDiff(
  { repository, base, policy }: JudgeContext,
  candidate: string,
  allowance: Allowance,
): Promise<Obstacle> {
  const paths = allowance.paths.map((path) => posix.join(policy.folder, path));
  const diff = String(await diffText(repository, base, candidate, paths));
  return {
    ...allowance,
    diff: diff.length > MAX_DIFF ? `${diff.slice(0, MAX_DIFF)}\n[The rest is in candidate.diff.]\n` : diff,
  };
}
