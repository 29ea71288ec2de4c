import { posix } from 'node:path';
import type { Policy, SuiteSection } from '../../model/formats.js';
import { shellQuote } from '../../model/text.js';
import type { Folder } from '../project/folder.js';
import { commandsIn, programOf, textOf } from '../project/shell.js';
import { manifestOf, packageManagerOf } from './manifest.js';
import { flattened, type Step, stepsOf } from './scripts.js';

const USUAL = /^(?:lint|type-?check|check[-:]types)$/;
const LINTER_SCRIPT =
  /^(?=[\w:-]+$)(?:.*[-:])?(?:(?:es|style)?lint|type-?check|types|typescript|tsc|tsd|(?:format|fmt|prettier)[-:]check|check[-:](?:format|fmt))(?:[-:]|$)/;
/** Scripts that are there to write, or that never end. */
const NOT_A_CHECK = /fix|write|watch|staged|build|gen|commit/;
const LINTER_PROGRAM =
  /^(?:eslint|xo|standard|semistandard|ts-standard|oxlint|stylelint|jshint|jscs|tslint|biome|prettier|tsd|tstyche|dtslint|flow|attw|publint|knip|remark|size-limit|eclint)$/;

/** Whether a step only checks the code, and makes nothing that tests could need. */
export function isLinter(step: Step): boolean {
  const all = flattened([step]);
  if (all.some((one) => /--watch\b|\btsc\b.* -w\b/.test(textOf(one)))) return false;
  if (step.script && NOT_A_CHECK.test(step.script)) return false;
  if (step.script && LINTER_SCRIPT.test(step.script)) return true;
  if (step.inner.length > 0) return step.inner.every(isLinter);
  return LINTER_PROGRAM.test(programOf(step)) || (programOf(step) === 'tsc' && /--noEmit/i.test(textOf(step)));
}

/** How to run a step by itself, from the package's folder. */
export function commandFor(folder: Folder, step: Step): string {
  const manager = packageManagerOf(folder);
  if (step.script) return `${manager} run ${shellQuote(step.script)}`;
  const text = [...(step.folder ? ['cd', shellQuote(step.folder), '&&'] : []), textOf(step)].join(' ');
  return `npx --no -c ${shellQuote(text)}`;
}

/** A suite for each of `inTestScript`, and for each lint script that CI runs; with no CI, for those with the usual names. */
export function lintSuites(folder: Folder, inTestScript: Step[]): SuiteSection[] {
  const usual = Object.keys(manifestOf(folder).scripts).filter((name) => USUAL.test(name));
  // CI may name a package's script from the top of a workspace.
  const commands =
    folder.allCi.length > 0 ? folder.allCi : commandsIn(usual.map((name) => `npm run ${name}`).join('\n'));
  const here = commands.map(({ words }) => ({
    env: [],
    folder: '',
    words: words.filter((word) => !/^(?:-r|-ws|--recursive|--workspaces)$/.test(word)),
  }));
  const outermost = (steps: Step[]): Step[] =>
    steps.flatMap((step) =>
      step.script && LINTER_SCRIPT.test(step.script) && isLinter(step) ? step : outermost(step.inner),
    );
  const steps = [...inTestScript, ...here.flatMap((command) => outermost(stepsOf(folder, [command])))];
  const parts = new Set(flattened(steps.flatMap(({ inner }) => inner)).flatMap((step) => commandFor(folder, step)));
  // A script's `pre` and `post` scripts run with it.
  const isHook = ({ script }: Step): boolean =>
    steps.some((other) => other.script && [`pre${other.script}`, `post${other.script}`].includes(script ?? ''));
  const byCommand = new Map(
    steps.filter((step) => !isHook(step)).map((step) => [commandFor(folder, step), step.script ?? programOf(step)]),
  );
  return [...byCommand].flatMap(([test, name]) =>
    parts.has(test) ? [] : { name: posix.join(folder.path, name), test, lint: true },
  );
}

/** Whether the policy already runs what a suite of `lintSuites` does, by the script's name or by its command. */
export function runsLinter(
  project: Folder,
  policy: Policy,
  { name = '', folder = '', test = '' }: SuiteSection,
): boolean {
  const [script, below] = [posix.basename(name), project.below(folder)];
  const own = policy.suites.filter((suite) => suite.folder === folder).map((suite) => suite.test);
  const text = [policy.build ?? '', ...own].join('\n');
  const isCalled = flattened(stepsOf(below, commandsIn(text))).some((step) => step.script === script);
  return isCalled || text.includes(test) || text.includes(manifestOf(below).scripts[script] ?? test);
}
