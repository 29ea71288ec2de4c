import { posix } from 'node:path';
import type { SuiteSection } from '../../model/formats.js';
import { shellQuote } from '../../model/text.js';
import type { Folder } from '../project/folder.js';
import { programOf, textOf, unquoted, withoutOptions } from '../project/shell.js';
import type { Detection, PresetName } from '../runner.js';
import { ava } from './ava.js';
import { detectInstall } from './install.js';
import { jasmine } from './jasmine.js';
import { jest } from './jest.js';
import { commandFor, isLinter, lintSuites } from './linters.js';
import { isWorkspace, manifestOf, packageManagerOf } from './manifest.js';
import { mocha } from './mocha.js';
import { node } from './node.js';
import type { JavascriptRunner } from './runner.js';
import { flattened, type Step, stepsOf, stepsOfScript } from './scripts.js';
import { tap } from './tap.js';
import { tape } from './tape.js';
import { SCRIPT_FILE, testFiles } from './test-files.js';
import { uvu } from './uvu.js';
import { vitest } from './vitest.js';

/** Where only the dependencies tell, the first counts. */
export const RUNNERS = { vitest, jest, mocha, ava, tap, jasmine, uvu, tape, node };
const ENTRIES = Object.entries(RUNNERS) as [PresetName, JavascriptRunner][];

/** Steps that want a browser or the network, or only report. */
const NOT_FOR_GRADING =
  /^(?:echo|printf|true|exit|set|codecov|coveralls|nyc|c8|istanbul|karma|playwright|cypress|wdio|zuul|airtap|aud|audit|npm|pnpm|yarn|turbo|lerna|nx|bun|deno)$/;
const EVERY_PACKAGE = /--workspaces|--filter\b|\s-(?:r|ws)\b|--recursive|\bworkspaces\b|\b(?:turbo|lerna|nx)\b/;

/** A step that starts a runner. */
export interface TestStep extends Step {
  preset: PresetName;
}

export function detect(folder: Folder): Detection | undefined {
  if (!folder.has('package.json')) return undefined;
  const steps = testScriptSteps(folder);
  const last = steps.findLastIndex(isTestStep);
  const tests = steps.filter(isTestStep);
  const suites = last < 0 ? withoutScript(folder) : distinct(tests);
  const others = last < 0 ? [] : steps.filter((step) => !isTestStep(step) && isForGrading(step));
  const builds = others.filter((step) => steps.indexOf(step) < last && !isLinter(step));
  const linters = lintSuites(
    folder,
    others.filter((step) => !builds.includes(step)),
  );
  const install = detectInstall(folder);
  const build = builds.map((step) => commandFor(folder, step)).join(' && ') || neededBuild(folder);
  if (suites.length === 0) {
    return isWorkspace(folder) ? { suites: linters, build, workspace: { preset: 'node', install } } : undefined;
  }
  return { suites: [{ ...suites[0], install }, ...suites.slice(1), ...linters], build, ...testFiles(folder, tests) };
}

/** For a project with no runner that Relay knows. */
export function fallback(folder: Folder): Detection | undefined {
  const own = ownScript(folder);
  const hasTests = folder.files.some((file) => /(\.test|^test\/.*)\.[cm]?js$/.test(file));
  if (!folder.has('package.json') && !hasTests) return undefined;
  return {
    suites: [{ preset: 'node', ...own[0], install: detectInstall(folder) }, ...lintSuites(folder, [])],
    build: neededBuild(folder),
    ...testFiles(folder, []),
  };
}

/** The steps of the test script, opened as far as they hold a runner. Failing that, of CI's or a likely script's. */
export function testScriptSteps(folder: Folder): (Step | TestStep)[] {
  const opened = (steps: Step[]): (Step | TestStep)[] =>
    steps.flatMap((step) => {
      const inner = opened(step.inner);
      const isOnlyCalls = step.script === 'pretest' && inner.every(({ script }) => script);
      return inner.some(isTestStep) || isOnlyCalls ? inner : (!step.script && asTestStep(folder, step)) || step;
    });
  const likely = Object.keys(manifestOf(folder).scripts).filter((name) =>
    /^(?:tests?[:-](?:unit|node|only|ci)|unit|tests)$/.test(name),
  );
  const sources = [
    () => stepsOfScript(folder, 'test'),
    // Each of CI's commands may run a part of the tests.
    () =>
      folder.ci
        .map((command) => stepsOf(folder, [{ ...command, folder: '' }]))
        .filter((steps) => opened(steps).some(isTestStep))
        .flat(),
    ...likely.map((name) => () => stepsOfScript(folder, name)),
  ];
  for (const source of sources) {
    const steps = opened(source());
    if (steps.some(isTestStep)) return steps;
  }
  return [];
}

export function isTestStep(step: Step): step is TestStep {
  return 'preset' in step;
}

function asTestStep(folder: Folder, step: Step): TestStep | undefined {
  // A package below has a suite of its own.
  const isElsewhere = step.folder.startsWith('.') || (step.folder !== '' && folder.has(`${step.folder}/package.json`));
  if (isElsewhere || textOf(step).includes('${{')) return undefined;
  const [preset, runner] = ENTRIES.find(([, one]) => one.starts(step)) ?? [];
  if (preset) {
    const { flags, valued, lists } = runner?.dropped ?? {};
    // The preset's own options follow.
    return { ...step, preset, words: withoutOptions(step.words, flags, valued, lists).filter((word) => word !== '--') };
  }
  // `node test.js` runs whatever the file imports.
  if (step.folder || !/^(?:node|tsx|tsm|ts-node|babel-node)$/.test(programOf(step))) return undefined;
  const path = unquoted(step.words.at(-1) ?? '').replace(/^\.\/|\/$/g, '');
  const files = folder.files.filter(
    (file) => SCRIPT_FILE.test(file) && [file, file.replace(SCRIPT_FILE, ''), posix.dirname(file)].includes(path),
  );
  if (files.length === 0 || !/test|spec/i.test(path)) return undefined;
  const beside = folder.files.filter(
    (file) => posix.dirname(file) !== '.' && posix.dirname(file) === posix.dirname(files[0] as string),
  );
  const text = [...files, ...beside].slice(0, 20).map(folder.read).join('\n');
  const imported = (['tape', 'uvu', 'tap', 'node'] as const).find((name) =>
    new RegExp(`(?:require\\(|from )['"]${RUNNERS[name].package}['"]`).test(text),
  );
  if (imported === 'tap') return { ...step, preset: 'tap', words: ['tap', ...step.words.slice(-1)] };
  if (imported && imported !== 'node') return { ...step, preset: imported };
  const [program = '', ...args] = step.words;
  return imported && files.length === 1
    ? { ...step, preset: 'node', words: [program, '--test', ...args.slice(0, -1), files[0] as string] }
    : undefined;
}

function distinct(steps: TestStep[]): SuiteSection[] {
  const byCommand = new Map(
    steps.map((step) => [(step.folder && `cd ${shellQuote(step.folder)} && `) + textOf(step), step.preset]),
  );
  return [...byCommand].map(([runner, preset]) => ({
    preset,
    ...(runner !== RUNNERS[preset as keyof typeof RUNNERS].usual && { runner }),
  }));
}

/** A dependency may be left over from a move, so it counts only where no script names a runner. */
function withoutScript(folder: Folder): SuiteSection[] {
  const { scripts, dependencies } = manifestOf(folder);
  // The top of a workspace that only calls its packages' scripts has no runner of its own.
  const hasSettings = ENTRIES.some(([, { settings }]) => folder.files.some((file) => settings?.test(file)));
  if (
    testsEveryPackage(folder) ||
    (isWorkspace(folder) &&
      !scripts.test &&
      !hasSettings &&
      !('jest' in manifestOf(folder)) &&
      hasTestedPackage(folder))
  )
    return [];
  const [preset] =
    ENTRIES.find(
      ([, { package: name, settings }]) => name in dependencies || folder.files.some((file) => settings?.test(file)),
    ) ?? [];
  if (preset) return [{ preset }];
  if ('borp' in dependencies) return [{ preset: 'node' }];
  return folder.project && isWorkspace(folder.project) ? ownScript(folder) : [];
}

export function testsEveryPackage(folder: Folder): boolean {
  return EVERY_PACKAGE.test(manifestOf(folder).scripts.test ?? '');
}

function hasTestedPackage(folder: Folder): boolean {
  return folder.files.some(
    (file) => file.endsWith('/package.json') && manifestOf(folder.below(posix.dirname(file))).scripts.test,
  );
}

function ownScript(folder: Folder): SuiteSection[] {
  const script = manifestOf(folder).scripts.test;
  if (!script || /no test specified|^echo [^&;]*$/.test(script)) return [];
  return [{ preset: 'node', test: `${packageManagerOf(folder)} test`, report: 'exit-code' }];
}

function isForGrading(step: Step): boolean {
  const leaves = flattened([step]).filter(({ inner }) => inner.length === 0);
  return !step.script?.startsWith('post')
    ? leaves.some((leaf) => !NOT_FOR_GRADING.test(programOf(leaf)))
    : isLinter(step);
}

/** The build script, where CI runs it before the tests, or where the tests load what it makes. */
function neededBuild(folder: Folder): string | undefined {
  const { scripts, name, main, exports } = manifestOf(folder);
  if (!scripts.build) return undefined;
  const calls = folder.ci.map((command) => ({ job: command.job, steps: flattened(stepsOf(folder, [command])) }));
  const runs =
    (script: RegExp) =>
    ({ steps }: { steps: Step[] }): boolean =>
      steps.some((step) => script.test(step.script ?? ''));
  const inCi = calls.some(
    (call, at) =>
      runs(/^build$/)(call) && calls.slice(at + 1).some((later) => later.job === call.job && runs(/^test/)(later)),
  );
  const isBuilt = /\b(?:dist|build|lib|out)\//.exec(JSON.stringify([main, exports]))?.[0];
  const isTracked = folder.files.some((file) => isBuilt && file.startsWith(isBuilt));
  const loads = new RegExp(`(?:require\\(|from )['"](?:(?:\\.\\./)*\\.\\./?['"]|[./]+${isBuilt})`);
  const testsLoadIt = (): boolean =>
    folder.files
      .filter((file) => SCRIPT_FILE.test(file) && /^(?:test|tests|spec)\//.test(file))
      .slice(0, 200)
      .map(folder.read)
      .some((text) => loads.test(text) || text.includes(`from '${name}'`) || text.includes(`require('${name}')`));
  return inCi || (isBuilt && !isTracked && testsLoadIt()) ? `${packageManagerOf(folder)} run build` : undefined;
}
