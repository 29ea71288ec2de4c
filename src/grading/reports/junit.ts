import { SaxesParser } from 'saxes';
import { messageOf } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { idOf, MAX_DEPTH, MAX_DETAIL, type Report, scriptNamed, type TestCase } from './report.js';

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

/** Only `testcase` elements count: the totals that a report claims are ignored. */
export function readJunit(text: string): Report {
  const cases: TestCase[] = [];
  const elements: string[] = [];
  const suites: string[] = [];
  let open: OpenCase | undefined;
  const parser = new SaxesParser();
  const note = (more: string): void => {
    if (open?.failure === undefined || !isFailure(elements.at(-1))) return;
    open.failure = `${open.failure}\n${more.slice(0, MAX_DETAIL)}`.trim().slice(0, MAX_DETAIL);
  };
  parser.on('opentag', ({ name, attributes }) => {
    if (elements.length === 0 && !/^testsuites?$/.test(name)) throw new Error(`its root is <${name}>`);
    if (elements.push(name) > MAX_DEPTH) throw new Error(`it nests deeper than ${MAX_DEPTH} levels`);
    if (name === 'testcase') {
      if (open) throw new Error('a testcase lies within another');
      open = { attributes };
    } else if (name === 'testsuite') suites.push(attributes.name ?? '');
    else if (open && name === 'skipped') open.skipped = attributes;
    else if (open && isFailure(name)) {
      open.failure ??= '';
      note(attributes.message ?? '');
    }
  });
  parser.on('text', note);
  parser.on('cdata', note);
  parser.on('closetag', ({ name }) => {
    elements.pop();
    if (name === 'testsuite') suites.pop();
    if (name !== 'testcase' || !open) return;
    cases.push(toCase(open, suites));
    open = undefined;
  });
  try {
    parser.write(text.trimStart().replace(NOT_XML, '\ufffd')).close();
    return { cases };
  } catch (error) {
    return { cases, problem: `is not JUnit XML (${oneLine(messageOf(error))})` };
  }
}

function isFailure(element: string | undefined): boolean {
  return element === 'failure' || element === 'error';
}

function toCase({ attributes, failure, skipped }: OpenCase, suites: string[]): TestCase {
  const { name = '', classname = '', status = '' } = attributes;
  // node:test gives every case the class "test", and nests suites instead.
  const groups = classname === '' || classname === 'test' ? suites : classname === name ? [] : [classname];
  const id = idOf([...groups, name]);
  const file = groups.length === 0 ? scriptNamed(name, classname === name) : undefined;
  const named = { id, ...(file && { file }) };
  // node:test reports a `todo` test that throws as both skipped and failed, and exits 0.
  if (failure === undefined || skipped?.type === 'todo') {
    return { ...named, status: skipped || /^(?:disabled|skipped|notrun)$/.test(status) ? 'skipped' : 'passed' };
  }
  const unloaded = [failure.split('\n', 1)[0] ?? '', name, classname].some((part) => LOAD_FAILURE.test(part));
  const goBuild = name === 'TestMain' && LOAD_FAILURE.test(failure);
  const standIn = unloaded || goBuild ? 'load' : HOOK_FAILURE.test(name) ? 'error' : undefined;
  return { ...named, status: 'failed', detail: failure, ...(standIn && { standIn }) };
}
