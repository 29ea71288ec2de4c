import { nodeTestQuirks } from './javascript/node.js';
import { isTapeMishap } from './javascript/tape.js';
import type { JunitQuirks } from './reports/junit.js';
import { junitReader, tapReader } from './reports/readers.js';
import type { Reader, TestCase } from './reports/report.js';
import type { TapQuirks } from './reports/tap.js';
import type { TestRunner } from './runner.js';

/** As pytest, jest-junit, gotestsum and go-junit-report put it. */
const LOAD_FAILURE = /^collection failure|Test suite failed to run|\[(?:build|setup) failed\]/;
const HOOK_FAILURE = /^TestMain$|"(?:before|after) (?:all|each)" hook|^Test execution failure/;
/** What runners call a hook that failed before its tests could start. */
const SET_UP = [
  /"before (?:all|each)" hook/, // mocha
  /(?:^| [>›] )before(?:Each)? hook(?: for |$)/, // AVA
  /(?:^| > )initializationError$/, // Gradle and surefire
  /(?:^| > )setUp(?:Class|Module|BeforeClass)(?: \(|$)/, // unittest and PHPUnit
  /(?:^| > )setup_(?:file|suite)(?: failed|$)/, // bats
];
/** And one that failed, or may have, after them. */
const TEAR_DOWN = [
  /"after (?:all|each)" hook/,
  /(?:^| [>›] )after(?:Each)?(?:\.always)? hook(?: for |$)/,
  /(?:^| > )(?:executionError|classMethod|failed to execute tests)$/,
  /(?:^| > )tearDown(?:Class|Module|AfterClass)(?: \(|$)/,
  /(?:^| > )teardown_(?:file|suite)(?: failed|$)/,
];

function namesHook(id: string): boolean {
  return [...SET_UP, ...TEAR_DOWN].some((pattern) => pattern.test(id));
}

export const anyJunit: JunitQuirks = {
  ...nodeTestQuirks,
  toCase(element): TestCase {
    const { name, classname, failure = '' } = element;
    const one = nodeTestQuirks.toCase(element);
    if (one.status !== 'failed') return one;
    const unloaded = [failure.split('\n', 1)[0] ?? '', name, classname].some((part) => LOAD_FAILURE.test(part));
    const goBuild = name === 'TestMain' && LOAD_FAILURE.test(failure);
    // Surefire leaves the name of a class's hook empty.
    const hook = namesHook(one.id) || (name === '' && classname !== '') ? 'hook' : undefined;
    const standIn = unloaded || goBuild ? 'load' : HOOK_FAILURE.test(name) ? 'error' : hook;
    return { ...one, ...(standIn && { standIn }) };
  },
};

export const anyTap: TapQuirks = {
  groupsByComment: (text) => /^TAP version 13\r?\n# /m.test(text) && !/^# Subtest\b/m.test(text),
  toCase(one): TestCase {
    const standIn = one.status === 'failed' && (isTapeMishap(one) ? 'error' : namesHook(one.id) && 'hook');
    return standIn ? { ...one, standIn } : one;
  },
};

const read: Reader = async (text, quota, format) => {
  const report = await (format === 'tap' ? tapReader(anyTap) : junitReader(anyJunit))(text, quota, format);
  for (const one of report.cases) if (one.standIn && SET_UP.some((pattern) => pattern.test(one.id))) one.isSetUp = true;
  return report;
};

/** For a test command of the owner's, whose runner Relay is not told. Its reader guesses at the habits of common ones. */
export const generic: TestRunner = { extends: 'generic', readers: [read] };
