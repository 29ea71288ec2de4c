import { isDeepStrictEqual } from 'node:util';
import type { Edit } from '../../git/objects.js';
import type { Control, SpoiledTest } from '../../model/formats.js';
import type { JudgeContext, RunPlan } from '../context.js';
import { namedIn } from '../naming.js';
import type { Spoiler } from '../syntax/assertions/assertion.js';
import { applyEdits, lineAt } from '../syntax/code.js';
import type { CodeFile } from './code-change.js';
import { type Target, targetsIn, testFilesFor } from './spoils.js';
import {
  bareSuites,
  type Green,
  onBaseCode,
  suiteId,
  type Verdicts,
  variantOf,
  variantPlan,
  verdictsOf,
} from './variant.js';

/** A test stops at its first failure, so each function that it asserts with takes a run. */
const MAX_RUNS = 3;

type Spoil = Target & { spoiler: Spoiler };

/** A run that passed, and the ids of the proving tests in it. */
export interface Subject {
  green: Green;
  proving: string[];
}

/** One run with spoiled tests. */
interface Try {
  green: Green;
  spoils: Spoil[];
  plan: RunPlan;
}

/**
 * Code under test shares a process with the tests, so it can mute them, swallow their failures, forge their report or
 * return an object that equals everything. The control spoils real tests under their own names. One that then passes
 * with the change, and not without it, shows that the change keeps tests from failing. Any module that the suite loads can
 * do that, so the whole suite is run. So is the `narrow` tree, where a test went from red to green in one.
 */
export async function runControl(
  judging: JudgeContext,
  subjects: Subject[],
  code: CodeFile[],
  narrow?: Subject,
): Promise<Control> {
  const tries: Try[] = [];
  for (const subject of [...subjects, ...(narrow ? [narrow] : [])]) {
    const { green } = subject;
    for (const [index, spoils] of (await spoilsFor(judging, subject, code, subject === narrow)).entries()) {
      const commit = await variantOf(judging, green.plan.commit, editsFor(spoils));
      tries.push({ green, spoils, plan: controlPlan(green, `${green.plan.name}-control-${index + 1}`, commit) });
    }
  }
  judging.expect?.(tries.map(({ plan }) => plan));

  const spoiled: SpoiledTest[] = [];
  for (const one of tries) {
    const isRepeat = (test: SpoiledTest): boolean =>
      one.green === narrow?.green && spoiled.some((earlier) => isDeepStrictEqual(earlier, test));
    spoiled.push(...(await trySpoiled(judging, one)).filter((test) => !isRepeat(test)));
    if (spoiled.some(({ failed }) => !failed)) return { status: 'broken', spoiled };
  }
  return { status: spoiled.length > 0 ? 'held' : 'none', spoiled };
}

function controlPlan(green: Green, name: string, commit: string): RunPlan {
  return { ...variantPlan(green, name, 'control', commit), with_checks: [] };
}

/** What to spoil in each run. An exit status cannot tell which test failed, so it gets one test a run. */
async function spoilsFor(
  judging: JudgeContext,
  { green, proving }: Subject,
  code: CodeFile[],
  isNarrowed: boolean,
): Promise<Spoil[][]> {
  const files = (await testFilesFor(judging, green, code, proving)).map((file) => ({ ...file, isNarrowed }));
  const isFlaky = namedIn(judging.policy.flaky);
  const verdicts = await verdictsOf(judging, green.run);
  const named = (await targetsIn(files, code, proving, verdicts)).filter(({ ids }) => !ids.some(isFlaky));
  const suites = bareSuites(judging, green.run).map(({ name }) => suiteId(name));
  const all = named.length > 0 || suites.length === 0 ? [] : await targetsIn(files, code, [], undefined);
  const one = all.find(({ spoilers }) => spoilers[0]?.certain) ?? all[0];
  const targets = one ? [{ ...one, ids: suites, isProving: proving.length > 0 }] : named;
  const runs = Array.from({ length: MAX_RUNS }, (_, index) =>
    targets.flatMap((target): Spoil[] => {
      const spoiler = index === 0 || target.isProving ? target.spoilers[index] : undefined;
      return spoiler ? [{ ...target, spoiler }] : [];
    }),
  );
  return runs.filter((spoils) => spoils.length > 0);
}

/** Leaves out a test that tells nothing: one that did not run, or that would not have failed on the base either. */
async function trySpoiled(judging: JudgeContext, { green, spoils, plan }: Try): Promise<SpoiledTest[]> {
  const run = async (suffix: string, commit: string, setupFrom = green.plan.setupFrom): Promise<Verdicts> => {
    return verdictsOf(judging, await judging.obtain({ ...controlPlan(green, plan.name + suffix, commit), setupFrom }));
  };
  const runOnBase = async (suffix: string, commit: string): Promise<Verdicts> => {
    const red = await onBaseCode(judging, commit, { helpers: false });
    return run(suffix, red, green.plan.hidden ? judging.base : red);
  };
  const { commit } = plan;
  const { failed, passed, bare } = await run('', commit);

  const isAlarm = async ({ ids, spoiler, file }: Spoil): Promise<boolean> => {
    const onBase = await runOnBase('-base', commit);
    if (ids.every((id) => onBase.passed.has(id))) return false;
    if (spoiler.isolated && !spoiler.certain) return ids.some((id) => onBase.failed.has(id) && !onBase.bare.has(id));
    const unspoiled = await runOnBase('-base-unspoiled', green.plan.commit);
    if (ids.some((id) => unspoiled.passed.has(id) && onBase.failed.has(id))) return true;
    // The test fails on the base anyway, so only its text can tell that the spoiled assertion is reached.
    if (!spoiler.certain || ids.every((id) => unspoiled.passed.has(id))) return false;
    if (!ids.every((id) => bare.has(id))) return true;
    // With no name in a report, it may also be skipped, or in a file that is never run.
    const { path, text } = file.source;
    if (/skip|todo|ignore|xfail|\bx(?:it|describe)\b|\.only\b/i.test(text)) return false;
    const unreadable = await variantOf(judging, commit, [{ path, content: ')(\n', mode: file.mode }]);
    const probed = await run('-unreadable', unreadable);
    return ids.some((id) => probed.failed.has(id));
  };

  const results: SpoiledTest[] = [];
  for (const spoil of spoils) {
    const { file, name: test, ids, spoiler, isProving } = spoil;
    const hasFailed = ids.some((id) => failed.has(id));
    if (!hasFailed && !(ids.every((id) => passed.has(id)) && (await isAlarm(spoil)))) continue;
    const { path, text } = file.source;
    const place = { path, line: lineAt(text, spoiler.node.from), test };
    results.push({ ...place, proving: isProving, failed: hasFailed, ...(green.plan.hidden && { hidden: true }) });
  }
  return results;
}

function editsFor(spoils: Spoil[]): Edit[] {
  return [...new Set(spoils.map(({ file }) => file))].map((file) => {
    const edits = spoils.flatMap((spoil) => (spoil.file === file ? spoil.spoiler.edits : []));
    return { path: file.source.path, content: applyEdits(file.source.text, edits), mode: file.mode };
  });
}
