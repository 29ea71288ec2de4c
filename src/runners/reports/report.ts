import { REPO_INSIDE } from '../../model/repo-inside.js';

export type Status = 'passed' | 'failed' | 'skipped';

export interface TestCase {
  id: string;
  status: Status;
  /** What the runner says of a failure. */
  detail?: string;
  /**
   * Set where the runner made the case up: `load` for code that did not load or build, `error` for a mishap in a test,
   * `hook` for one around it. No such case is reported once the fault is mended.
   */
  standIn?: 'load' | 'error' | 'hook';
  /** Set for a stand-in that failed before the tests behind it could start. */
  isSetUp?: true;
  /** Set where the case is named after a file, which happens when the file declared no case. */
  file?: string;
}

export interface Report {
  cases: TestCase[];
  /** Why the report cannot be trusted to be whole, as the end of a sentence that starts "The report". */
  problem?: string;
}

/** Reads one report file. Each case that it makes is taken from `quota`. */
export type Reader = (text: string, quota: ReportQuota, format: string) => Report | Promise<Report>;

export const SEPARATOR = ' > ';
export const MAX_DEPTH = 100;
export const MAX_DETAIL = 2000;
export const MAX_CASES = 500_000;
/** An id repeats the names of its groups, so a small report could otherwise spell out gigabytes. */
const MAX_ID_CHARACTERS = 64 * 2 ** 20;
const MAX_NAME = 1000;

/** Its message ends a sentence that starts "The report". */
export class BeyondLimit extends Error {}

/** What the reports of one suite may still spend. */
export class ReportQuota {
  #cases = 0;
  #characters = 0;

  take(one: TestCase): TestCase {
    if (++this.#cases > MAX_CASES) throw new BeyondLimit(`holds more than the limit of ${MAX_CASES} tests`);
    this.spell(one.id);
    return one;
  }

  spell(text: string): void {
    this.#characters += text.length;
    if (this.#characters > MAX_ID_CHARACTERS) {
      throw new BeyondLimit(`has test ids of more than the limit of ${MAX_ID_CHARACTERS} characters in all`);
    }
  }
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new BeyondLimit(`nests deeper than the limit of ${MAX_DEPTH} levels`);
}

/** Parts of names that differ from run to run, or move when code above them changes. */
const UNSTABLE: [RegExp, string][] = [
  [/ ?\(line \d+\)/g, ''],
  [/ ?\(\d+(?:\.\d+)? ?m?s\)$/, ''],
  [/\b0x[0-9a-f]{8,16}\b/gi, '0x…'],
  [/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi, '<uuid>'],
  [/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z?/g, '<time>'],
  [/(?<![\w./])\/tmp\/[^\s/'"\])]+/g, '/tmp/…'],
];

/** Names that this makes equal count as duplicates, so none is lost by it. */
export function stableName(name: string): string {
  const line = name.slice(0, MAX_NAME).replaceAll(`${REPO_INSIDE}/`, '').replace(/\s+/g, ' ').trim();
  return UNSTABLE.reduce((text, [pattern, fixed]) => text.replace(pattern, fixed), line);
}

/** `group` is the id of what holds the test, or empty. */
export function idOf(group: string, name: string): string {
  return below(group, name) || '(unnamed)';
}

export function below(group: string, name: string): string {
  const own = stableName(name);
  return group && own ? group + SEPARATOR + own : group || own;
}

/** The script that a case's name seems to be. One from the top of the repository starts with a slash. */
export function scriptNamed(name: string, surely = false): string | undefined {
  if (!/\.[cm]?[jt]sx?$/.test(name)) return undefined;
  if (name.startsWith(`${REPO_INSIDE}/`)) return name.slice(REPO_INSIDE.length);
  return surely || !/\s/.test(name) ? name : undefined;
}
