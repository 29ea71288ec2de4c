import { linesOf } from '../../git/hunks.js';
import type { Edit } from '../../git/objects.js';
import type { Mutation, Policy, Survivor } from '../../model/formats.js';
import { oneLine } from '../../model/text.js';
import type { JudgeContext } from '../context.js';
import { faultsIn } from '../faults.js';
import { withInlineTests } from '../inline-tests.js';
import { namedIn } from '../naming.js';
import { pathRules } from '../paths.js';
import { undo } from '../restore.js';
import { applyEdits, lineAt, replacing } from '../syntax/code.js';
import { mutationsOf } from '../syntax/mutations.js';
import { addedRanges, type CodeFile, meansTheSame } from './code-change.js';
import { type Green, variantOf, variantPlan } from './variant.js';

const MAX_HUNKS = 40;
const MUTATIONS_A_HUNK = 2;
/** A long hunk gets a further mutant for so many lines. */
const LINES_A_MUTATION = 5;

interface Mutant {
  /** What it is called if it survives. */
  survivor: Survivor;
  edit: Edit;
}

/**
 * Undoes each hunk, then mutates its lines, for as long as `policy.mutation_time` lasts. `undoing` says which hunks are
 * worth undoing: none in a refactoring, and no sole one that a visible test has been seen to fail without.
 */
export async function tryMutants(
  judging: JudgeContext,
  green: Green,
  code: CodeFile[],
  undoing: 'none' | 'several' | 'all',
): Promise<Mutation> {
  const { policy, spec, read, mutantsToRun } = judging;
  const { isLocked, isGenerated } = pathRules(policy, spec);
  const hunks = await hunksOf(
    policy,
    code.filter(({ path }) => !isLocked(path) && !isGenerated(path)),
  );
  const undoes = undoing === 'all' || (undoing === 'several' && (hunks.length > 1 || code.length > 1));
  const isFlaky = namedIn(policy.flaky);
  const [runMs, end] = [green.run.ms ?? 0, performance.now() + (policy.mutation_ms ?? 0)];
  const result: Mutation = { run: 0, complete: true, survivors: [] };
  const survives = async ({ survivor, edit }: Mutant): Promise<boolean> => {
    result.complete &&= mutantsToRun === undefined ? performance.now() + runMs <= end : result.run < mutantsToRun;
    if (!result.complete) return false;
    const commit = await variantOf(judging, green.plan.commit, [edit]);
    const plan = variantPlan(green, `mutant-${++result.run}`, 'mutant', commit);
    const run = await judging.obtain({ ...plan, limitMs: 3 * runMs + 5000 });
    const faults = await faultsIn(run, { policy, read, checks: spec.checks });
    const passes = faults.every(({ kind, subject }) => kind === 'failed' && isFlaky(subject));
    if (passes) result.survivors.push(survivor);
    return passes;
  };

  const needed = [];
  for (const hunk of hunks) if (!undoes || !(await survives(hunk.undone))) needed.push(hunk);
  for (const mutant of needed.flatMap(({ mutated }) => mutated)) await survives(mutant);
  return result;
}

async function hunksOf(policy: Policy, code: CodeFile[]): Promise<{ undone: Mutant; mutated: Mutant[] }[]> {
  const found: { undone: Mutant; mutated: Mutant[] }[] = [];
  for (const file of code) {
    const { path, before, after, older, newer, source } = file;
    const changed = (content: string): Edit => ({ path, content, mode: after?.mode });
    for (const [index, range] of addedRanges(file)
      .slice(0, MAX_HUNKS - found.length)
      .entries()) {
      const hunk = file.hunks[index] as CodeFile['hunks'][number];
      const was = applyEdits(newer, [
        replacing(
          range,
          linesOf(older)
            .slice(...hunk.older)
            .join(''),
        ),
      ]);
      const [a, b] = [await withInlineTests(policy, path, was, ''), await withInlineTests(policy, path, newer, '')];
      if (before && after && (await meansTheSame(path, a, b))) continue;
      const [first, beyond] = hunk.newer;
      const undone: Mutant = {
        survivor: { path, line: first + 1, lines: beyond - first, change: 'undone' },
        edit: before && after ? changed(was) : undo(file),
      };
      const edits = source ? mutationsOf(source, (position) => range.from <= position && position < range.to) : [];
      const step = Math.ceil(edits.length / (MUTATIONS_A_HUNK + (beyond - first) / LINES_A_MUTATION));
      const mutated = edits
        .filter((_, position) => position % step === 0)
        .slice(0, MAX_HUNKS)
        .map((edit): Mutant => {
          const mutation = oneLine(`${newer.slice(edit.from, edit.to)} to ${edit.text}`, 80);
          return {
            survivor: { path, line: lineAt(newer, edit.from), lines: 1, change: 'mutated', mutation },
            edit: changed(applyEdits(newer, [edit])),
          };
        });
      found.push({ undone, mutated });
    }
  }
  return found;
}
