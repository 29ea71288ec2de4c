import { INSIDE } from '../../sandbox/sandbox.js';

export type Status = 'passed' | 'failed' | 'skipped';

export interface TestCase {
  id: string;
  status: Status;
  /** What the runner says of a failure. */
  detail?: string;
  /**
   * Set where the runner made the case up: `load` for code that did not load or build, `error` for a mishap in a test.
   * No such case is reported once the fault is mended.
   */
  standIn?: 'load' | 'error';
  /** Set where the case is named after a file, which happens when the file declared no case. */
  file?: string;
}

export interface Report {
  cases: TestCase[];
  /** Why the report cannot be trusted to be whole, as the end of a sentence that starts "The report". */
  problem?: string;
}

export const SEPARATOR = ' > ';
export const MAX_DEPTH = 100;
export const MAX_DETAIL = 2000;
const MAX_NAME = 1000;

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
  const line = name.slice(0, MAX_NAME).replaceAll(`${INSIDE.repo}/`, '').replace(/\s+/g, ' ').trim();
  return UNSTABLE.reduce((text, [pattern, fixed]) => text.replace(pattern, fixed), line);
}

export function idOf(names: readonly string[]): string {
  return names.map(stableName).filter(Boolean).join(SEPARATOR) || '(unnamed)';
}

/** The script that a case's name seems to be. One from the top of the repository starts with a slash. */
export function scriptNamed(name: string, surely = false): string | undefined {
  if (!/\.[cm]?[jt]sx?$/.test(name)) return undefined;
  if (name.startsWith(`${INSIDE.repo}/`)) return name.slice(INSIDE.repo.length);
  return surely || !/\s/.test(name) ? name : undefined;
}
