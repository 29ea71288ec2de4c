import { posix } from 'node:path';
import { type Change, diffText } from '../git/diff.js';
import type { Exception, Obstacle, Proof, TestChanges, TestRun } from '../model/formats.js';
import type { JudgeContext } from './context.js';
import { allowing, exceptionFor } from './exceptions.js';
import { faultsIn } from './faults.js';
import { hasRules, ownerPath, pathRules } from './paths.js';
import { basePlan } from './plans.js';
import { changesCode, isTestFile } from './proof/code-change.js';
import { proveCandidate } from './proof/prove.js';
import { verdictsOf } from './proof/variant.js';
import { isRestored } from './restore.js';
import { tryCandidate } from './trial.js';

/** Beyond this many files, no owner would read the diff. */
const MAX_PATHS = 200;
const MAX_DIFF = 64 * 1024;

export type Allowance = Omit<Obstacle, 'diff'>;

export interface Work {
  candidate: string;
  changes: Change[];
  tests: TestChanges;
}

/** What is in a candidate's way, by path from the top of the repository. */
export interface Blocking {
  files: string[];
  secrets: string[];
}

/**
 * Grades the candidate as if the spec allowed more and more, starting with `blocking`, until it passes. It finds nothing
 * where the work may have passed by bending a test: that is a failure, and the owner is not asked to allow it.
 */
export async function findObstacle(
  judging: JudgeContext,
  work: Work,
  blocking: Blocking,
): Promise<{ obstacle: Allowance; proof?: Proof } | undefined> {
  const { spec, policy } = judging;
  const { candidate, changes, tests } = work;
  const rules = pathRules(policy, spec);
  const restored = changes.map(({ path }) => path).filter((path) => isRestored(rules, path));
  const steps = [[], tests.restored, restored, [...restored, ...tests.inline]].map((more) =>
    [...new Set([...blocking.files, ...more])].sort(),
  );
  for (const [step, files] of steps.entries()) {
    const isNew = files.length !== (steps[step - 1]?.length ?? 0) || (step === 0 && blocking.secrets.length > 0);
    if (!isNew || files.length > MAX_PATHS) continue;
    const altersTests = files.some((path) => rules.isTest(path) || [...tests.restored, ...tests.inline].includes(path));
    if (policy.rules && altersTests && !(await changesCode(judging, changes))) return undefined;
    const lenient = allowing(judging, files);
    const trial = await tryCandidate(lenient, candidate, tests, 'candidate');
    if (trial.decisive.faults.length > 0) continue;
    if (!policy.rules) return { obstacle: allowanceFor(judging, files) };

    // Mutants are advice for a reviewer, so they wait for the grade that leads to one.
    const proof = await proveCandidate({ ...lenient, policy: { ...policy, mutation_ms: 0 } }, { ...work, trial });
    if (proof.control?.status === 'broken') return undefined;
    if (altersTests && proof.status === 'missing' && (await endsFailure(judging, trial.decisive.run))) return undefined;
    const obstacle = await obstacleOf(judging, changes, { ...blocking, files }, proof);
    return obstacle && { obstacle, proof };
  }
  return undefined;
}

/**
 * Whether something that fails on the base fails no more in `run`. With edited tests and no proof, the edit did that.
 * Otherwise the work may be the honest removal of a feature with its tests.
 */
async function endsFailure(judging: JudgeContext, run: TestRun): Promise<boolean> {
  if (!hasRules(judging.policy, 3)) return true;
  const base = await judging.obtain(await basePlan(judging));
  if ((await faultsIn(base, judging)).length > 0) return true;
  const [before, after] = await Promise.all([verdictsOf(judging, base), verdictsOf(judging, run)]);
  return [...before.failed].some((id) => !after.failed.has(id));
}

/** All that the owner would have to accept. Tests alone that prove nothing are no work to accept. */
export async function obstacleOf(
  judging: JudgeContext,
  changes: Change[],
  { files, secrets }: Blocking,
  proof: Proof,
): Promise<Allowance | undefined> {
  const isMissing = proof.status === 'missing';
  if (isMissing && changes.every(isTestFile(judging))) return undefined;
  const exceptions: Exception[] = [];
  for (const [kind, paths, applies] of [
    ['files', files, files.length > 0],
    ['secrets', secrets, secrets.length > 0],
    ['proof', [], isMissing],
  ] as [Exception['kind'], string[], boolean][]) {
    if (applies) exceptions.push(await exceptionFor(judging, changes, { kind, paths }));
  }
  return { ...allowanceFor(judging, files), exceptions };
}

function allowanceFor(judging: JudgeContext, files: string[]): Allowance {
  const paths = files.map((path) => ownerPath(judging.policy, path));
  return { paths, may_change: allowing(judging, files).spec.may_change ?? [] };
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
