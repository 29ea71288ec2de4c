import type { Policy, Suite, TestRun } from '../model/formats.js';
import { shellQuote } from '../model/text.js';
import { INSIDE } from '../sandbox/sandbox.js';

/** Every output whose name starts with this is a report. */
export const REPORT = 'report';

const EXTENSIONS = { junit: 'xml', tap: 'tap', json: 'json', text: 'txt', 'exit-code': 'xml' };

export function reportPath({ report }: Suite): string {
  return `${INSIDE.output}/${REPORT}.${EXTENSIONS[report]}`;
}

/** Any report but JUnit is usually printed. A command that is not told where to write it is taken to print it. */
export function printsReport({ report, reports, test }: Suite): boolean {
  return report !== 'junit' && report !== 'exit-code' && reports.length === 0 && !test.includes('RELAY_REPORT');
}

/**
 * The suite's command, which also hands over the reports that its globs name. Only untracked files count, and those
 * from before the run are removed, so that neither a commit nor a build can supply one.
 */
export function suiteCommand({ test, report, reports }: Suite): string {
  if (reports.length === 0 || report === 'exit-code') return test;
  const globs = reports.flatMap(expandBraces).map((glob) => shellQuote(`:(glob)${glob}`));
  const list = `git ls-files -z --others -- ${globs.join(' ')} ':(exclude,glob)**/node_modules/**'`;
  const folder = `${INSIDE.output}/${REPORT}s`;
  return [
    `${list} | xargs -0 -r rm -f -- || exit`,
    `sh -c ${shellQuote(test)}`,
    'status=$?',
    `mkdir -p ${folder} && ${list} | xargs -0 -r cp -P --parents -t ${folder} -- || exit`,
    'exit $status',
  ].join('\n');
}

/** Git's globs have no braces. */
function expandBraces(glob: string): string[] {
  const [, head, choices, tail] = /^(.*)(?<!\\)\{([^{}]*)\}(.*)$/s.exec(glob) ?? [];
  return choices === undefined ? [glob] : choices.split(',').flatMap((choice) => expandBraces(head + choice + tail));
}

/** The suites of a run. Those of a proof leave out the linters, which come last and prove nothing. */
export function suitesOf(
  { suites }: Policy,
  { with_suites, purpose }: Pick<TestRun, 'with_suites' | 'purpose'>,
): Suite[] {
  return with_suites ? suites.filter(({ lint }) => !(lint && purpose)) : [];
}
