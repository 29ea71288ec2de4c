import { SaxesParser } from 'saxes';
import { messageOf } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import {
  BeyondLimit,
  below,
  checkDepth,
  idOf,
  MAX_DETAIL,
  namesHook,
  type Report,
  ReportQuota,
  scriptNamed,
  stableName,
  type TestCase,
} from './report.js';

type Attributes = Record<string, string | undefined>;

interface OpenCase {
  attributes: Attributes;
  failure?: string;
  skipped?: Attributes;
}

/** Runners copy terminal output into reports, though XML allows no control characters. */
const NOT_XML = /(?![\t\n\r])\p{Cc}|[\ufffe\uffff]|&#(?:x0*(?:[0-8bcef]|1[0-9a-f])|0*(?:[0-8]|1[124-9]|2\d|3[01]));/giu;
/** As pytest, jest-junit, gotestsum and go-junit-report put it. */
const LOAD_FAILURE = /^collection failure|Test suite failed to run|\[(?:build|setup) failed\]/;
const HOOK_FAILURE = /^TestMain$|"(?:before|after) (?:all|each)" hook|^Test execution failure/;
/** node:test gives a test that has subtests no element of its own. Its failure shows only in these closing comments. */
const NODE_TOTAL = /^ (?:fail|cancelled) (\d+) $/;
const FAILED_PARENT: TestCase = { id: '(a test whose subtests all passed)', status: 'failed', standIn: 'error' };

/** Only `testcase` elements count: the totals that a report claims can add a failure, never a pass. */
export function readJunit(text: string, quota = new ReportQuota()): Report {
  const cases: TestCase[] = [];
  const elements: string[] = [];
  const suites: { id: string; failedBefore: number }[] = [];
  const failed = { cases: 0, suites: 0, claimed: 0 };
  let open: OpenCase | undefined;
  const parser = new SaxesParser();
  const note = (more: string): void => {
    if (open?.failure === undefined || open.failure.length >= MAX_DETAIL || !isFailure(elements.at(-1))) return;
    open.failure = `${open.failure}\n${more.slice(0, MAX_DETAIL)}`.trim().slice(0, MAX_DETAIL);
  };
  parser.on('opentag', ({ name, attributes }) => {
    if (elements.length === 0 && !/^testsuites?$/.test(name)) throw new Error(`its root is <${name}>`);
    checkDepth(elements.push(name));
    if (name === 'testcase') {
      if (open) throw new Error('a testcase lies within another');
      open = { attributes };
    } else if (name === 'testsuite') {
      suites.push({ id: below(suites.at(-1)?.id ?? '', unquoted(attributes.name)), failedBefore: failed.cases });
    } else if (open && name === 'skipped') open.skipped = attributes;
    else if (open && isFailure(name)) {
      open.failure ??= '';
      note(attributes.message ?? '');
    }
  });
  parser.on('text', note);
  parser.on('cdata', note);
  parser.on('comment', (comment) => {
    if (elements.length === 1) failed.claimed += Number(NODE_TOTAL.exec(comment)?.[1] ?? 0);
  });
  parser.on('closetag', ({ name }) => {
    elements.pop();
    if (name === 'testsuite' && suites.pop()?.failedBefore !== failed.cases) failed.suites += 1;
    if (name !== 'testcase' || !open) return;
    const one = quota.take(toCase(open, suites.at(-1)?.id ?? ''));
    if (one.status === 'failed') failed.cases += 1;
    cases.push(one);
    open = undefined;
  });
  try {
    parser.write(text.trimStart().replace(NOT_XML, '\ufffd')).close();
  } catch (error) {
    if (error instanceof BeyondLimit) return { cases: [], problem: error.message };
    return { cases, problem: `is not JUnit XML (${oneLine(messageOf(error))})` };
  }
  return { cases: failed.claimed > failed.cases + failed.suites ? [...cases, FAILED_PARENT] : cases };
}

/** node:test escapes a quotation mark twice. */
function unquoted(name = ''): string {
  return name.replaceAll('&quot;', '"');
}

function isFailure(element: string | undefined): boolean {
  return element === 'failure' || element === 'error';
}

function toCase({ attributes, failure, skipped }: OpenCase, suite: string): TestCase {
  const { name = '', classname = '', status = '' } = attributes;
  // node:test gives every case the class "test", and nests suites instead.
  const group = classname === '' || classname === 'test' ? suite : classname === name ? '' : stableName(classname);
  const id = idOf(group, unquoted(name));
  const file = group ? undefined : scriptNamed(name, classname === name);
  const named = { id, ...(file && { file }) };
  // node:test reports a `todo` test that throws as both skipped and failed, and exits 0.
  if (failure === undefined || skipped?.type === 'todo') {
    return { ...named, status: skipped || /^(?:disabled|skipped|notrun)$/.test(status) ? 'skipped' : 'passed' };
  }
  const unloaded = [failure.split('\n', 1)[0] ?? '', name, classname].some((part) => LOAD_FAILURE.test(part));
  const goBuild = name === 'TestMain' && LOAD_FAILURE.test(failure);
  // Surefire leaves the name of a class's hook empty.
  const hook = namesHook(id) || (name === '' && classname !== '') ? 'hook' : undefined;
  const standIn = unloaded || goBuild ? 'load' : HOOK_FAILURE.test(name) ? 'error' : hook;
  return { ...named, status: 'failed', detail: failure, ...(standIn && { standIn }) };
}
