import { changesBetween } from '../../git/diff.js';
import { commitTree, type Edit, editTree } from '../../git/objects.js';
import { LargeSet } from '../../host/large-collections.js';
import { slices } from '../../host/slices.js';
import type { TestRun } from '../../model/formats.js';
import { oneLine } from '../../model/text.js';
import type { JudgeContext, RunPlan } from '../context.js';
import { checkFaults } from '../faults.js';
import { withInlineTests } from '../inline-tests.js';
import type { Reader } from '../inventory.js';
import { inventoryOf, type Tally } from '../inventory.js';
import { undo } from '../restore.js';
import { testResults } from '../results.js';
import { languageOf } from '../syntax/parse.js';
import { isNamedAsHelper, isTestFile, readText } from './code-change.js';

/** A run of the candidate that passed. Every other run of a proof is compared with one. */
export interface Green {
  plan: RunPlan;
  run: TestRun;
}

/** What one run says of each test, check and suite that has no report. */
export interface Verdicts {
  passed: LargeSet<string>;
  failed: LargeSet<string>;
  /** Those that have only an exit status. */
  bare: Set<string>;
  /** What kept tests from running: files that did not load, hooks, the build or the runner itself. */
  broken: Set<string>;
  /** How many tests of each name ran. */
  ran: Tally;
}

/** A commit on the base, like the candidate. */
export async function variantOf({ repository, base }: JudgeContext, commit: string, edits: Edit[]): Promise<string> {
  if (edits.length === 0) return commit;
  return commitTree(repository, {
    tree: await editTree(repository, commit, edits),
    parents: [base],
    message: 'Variant',
  });
}

/** The tests of `commit` on the base's code, by default with the new files that are named as helpers. */
export async function onBaseCode(judging: JudgeContext, commit: string, { helpers = true } = {}): Promise<string> {
  const isTest = isTestFile(judging);
  const edits: Edit[] = [];
  for (const change of await changesBetween(judging.repository, judging.base, commit)) {
    if (isTest(change) || (helpers && isNamedAsHelper(change))) continue;
    const { path, before, after } = change;
    const [code, tests] =
      after && languageOf(path) ? await Promise.all([readText(judging, before), readText(judging, after)]) : [];
    const content =
      code === undefined || tests === undefined ? code : await withInlineTests(judging.policy, path, code, tests);
    edits.push(content === undefined || content === code ? undo(change) : { path, content, mode: before?.mode });
  }
  return variantOf(judging, commit, edits);
}

/** The same commands on another commit. It is given up at five times the green run's time, and half a minute more. */
export function variantPlan(green: Green, name: string, purpose: RunPlan['purpose'], commit: string): RunPlan {
  return { ...green.plan, name, purpose, commit, limitMs: 5 * (green.run.ms ?? 0) + 30_000 };
}

export function suiteId(name: string): string {
  return `the suite ${oneLine(name)}`;
}

/** The suites that give only an exit status. A linter is no test, so it proves nothing. */
export function bareSuites({ policy }: Pick<JudgeContext, 'policy'>, run: TestRun): TestRun['suites'] {
  return run.suites.filter(({ format }, index) => format === 'exit-code' && !policy.suites[index]?.lint);
}

export async function verdictsOf(judging: Reader & Pick<JudgeContext, 'spec'>, run: TestRun): Promise<Verdicts> {
  const { ran, unloaded, bareFiles, cutShort, whole } = await inventoryOf(judging, run);
  const verdicts: Verdicts = {
    passed: new LargeSet(),
    failed: new LargeSet(),
    bare: new Set(),
    broken: new Set(),
    ran,
  };
  const { passed, failed, bare, broken } = verdicts;
  for await (const slice of slices(await testResults(run, judging.read))) {
    for (const { id, status, standIn } of slice) {
      // A file that declares tests and ends before it reports one has passed none of them.
      if (status === 'passed' && !cutShort.has(id)) passed.add(id);
      if (status === 'failed') failed.add(id);
      if (status === 'failed' && (standIn || unloaded.has(id))) broken.add(id);
    }
  }
  for (const id of bareFiles) bare.add(id);
  for (const { name, exit_code, stopped } of bareSuites(judging, run)) {
    bare.add(suiteId(name));
    (exit_code === 0 && !stopped ? passed : failed).add(suiteId(name));
  }
  for (const check of run.checks) {
    const asked = judging.spec.checks?.[check.index] ?? { run: '' };
    (checkFaults(check, asked).length === 0 ? passed : failed).add(checkId(check.index, asked.run));
  }
  if (run.with_suites ? !whole : run.checks.length === 0) broken.add('');
  // Of tests with one name, all must pass.
  for await (const slice of slices(failed)) for (const id of slice) passed.delete(id);
  return verdicts;
}

export function checkId(index: number, command: string): string {
  return `check ${index + 1}: ${oneLine(command, 100)}`;
}
