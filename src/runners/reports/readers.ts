import type { JunitCase, JunitQuirks } from './junit.js';
import { idOf, type Reader, stableName, type TestCase } from './report.js';
import type { TapQuirks } from './tap.js';

/** The case as JUnit's own format means it. `group` is the id of what holds it. */
export function plainCase(element: JunitCase, group = stableName(element.classname) || element.suite): TestCase {
  const { name, status, failure, skipped } = element;
  const id = idOf(group, name);
  if (failure !== undefined) return { id, status: 'failed', detail: failure };
  return { id, status: skipped || /^(?:disabled|skipped|notrun)$/.test(status) ? 'skipped' : 'passed' };
}

// The parsers are loaded only when a report is read, since every command loads the runners.

export function junitReader(quirks: JunitQuirks): Reader {
  return async (text, quota) => (await import('./junit.js')).readJunit(text, quirks, quota);
}

export function tapReader(quirks: TapQuirks): Reader {
  return async (text, quota) => (await import('./tap.js')).readTap(text, quirks, quota);
}
