import { LargeSet } from '../host/large-collections.js';
import { flatMapInSlices, slices } from '../host/slices.js';
import { sha256 } from '../model/digest.js';
import type { CheckRun, CommandRun, Policy, SpecCheck, TestRun } from '../model/formats.js';
import { listed, oneLine } from '../model/text.js';
import type { ReadEvidence } from './context.js';
import { namedIn } from './naming.js';
import { type SuiteResult, suiteResults } from './results.js';
import { suitesOf } from './suite-command.js';

/** One thing that stands between a run and a pass. */
export interface Fault {
  kind: 'failed' | 'missing' | 'skipped' | 'drift' | 'other';
  /** The test's id or the path; for `other`, a sentence. */
  subject: string;
  detail?: string;
  /** Output that explains it, as a path within the attempt. */
  log?: string;
}

/** What is wrong with a run by itself, whatever tests it was expected to hold. */
export async function faultsIn(
  run: TestRun,
  { policy, read, checks = [] }: { policy: Policy; read: ReadEvidence; checks?: SpecCheck[] },
): Promise<Fault[]> {
  if (run.setup_failure)
    return [{ kind: 'other', subject: "The candidate's setup failed.", detail: run.setup_failure }];
  if (run.timed_out) return [{ kind: 'other', subject: 'The run did not end in time.' }];
  if (run.drift.length > 0) return run.drift.map((subject) => ({ kind: 'drift', subject }));
  const build = run.build ? commandFaults('The build', run.build) : [];
  if (build.length > 0) return build;
  const whole =
    run.suites.length === suitesOf(policy, run).length &&
    run.checks.map(({ index }) => index).join() === run.with_checks.join() &&
    Boolean(run.build) === Boolean(policy.build);
  if (!whole) return [{ kind: 'other', subject: 'Not every command was run.' }];
  const isKnown = namedIn(policy.known_failing);
  const suites = (await suiteResults(run, read)).filter((_, index) => !policy.suites[index]?.lint);
  const inSuites = await Promise.all(suites.map((suite) => suiteFaults(suite, suites.length > 1, isKnown)));
  const inChecks = run.checks.map((check) => checkFaults(check, checks[check.index] as SpecCheck));
  return ([] as Fault[]).concat(...inSuites, ...inChecks);
}

/** A linter judges the delivered tree alone, and only if it passes on the base. `faultsIn` leaves linters out. */
export function lintFaults(policy: Policy, run: TestRun, base: TestRun): Fault[] {
  return run.suites.flatMap((suite, index) =>
    policy.suites[index]?.lint && base.suites[index]?.exit_code === 0 ? exitFaults(suite) : [],
  );
}

export function exitFaults(suite: TestRun['suites'][number]): Fault[] {
  return commandFaults(`The suite ${oneLine(suite.name)}`, suite);
}

export function checkFaults(run: CheckRun, check: SpecCheck): Fault[] {
  const name = `The check \`${oneLine(check.run, 100)}\``;
  const faults = commandFaults(name, run);
  if (faults.length > 0 || printedAsExpected(run, check)) return faults;
  return [{ kind: 'other', subject: `${name} did not print what the owner expects.`, log: run.stdout }];
}

/** `stdout: 5` means a line that holds 5, and most programs end their lines. */
export function printedAsExpected({ stdout_sha256 }: CheckRun, { stdout, exact }: SpecCheck): boolean {
  if (stdout === undefined || sha256(stdout) === stdout_sha256) return true;
  return !exact && stdout !== '' && !stdout.endsWith('\n') && sha256(`${stdout}\n`) === stdout_sha256;
}

function commandFaults(name: string, { exit_code, stopped, log }: CommandRun): Fault[] {
  if (stopped) return [{ kind: 'other', subject: `${name} was stopped at the sandbox's ${stopped} limit.`, log }];
  return exit_code === 0 ? [] : [{ kind: 'other', subject: `${name} exited with status ${exit_code}.`, log }];
}

async function suiteFaults(
  { run, cases, problem }: SuiteResult,
  several: boolean,
  isKnown: (id: string) => boolean,
): Promise<Fault[]> {
  const { log, exit_code, stopped } = run;
  const name = several ? `The suite ${oneLine(run.name)}` : 'The test command';
  if (run.format === 'exit-code' || (stopped && stopped !== 'outputs')) return commandFaults(name, run);
  const report = several ? `The report of ${oneLine(run.name)}` : 'The report';
  const failed = await flatMapInSlices(cases, (one) => (one.status === 'failed' ? [one] : []));
  const faults = await flatMapInSlices(failed, ({ id, detail }): Fault[] =>
    isKnown(id) ? [] : [{ kind: 'failed', subject: id, detail, log }],
  );
  const other = (subject: string): Fault[] => [...faults, { kind: 'other', subject, log }];
  if (problem) return other(`${report} ${problem}; the command exited with status ${exit_code}.`);
  if (cases.every(({ status }) => status === 'skipped')) return other(`${report} holds no test that ran.`);
  if (failed.length === 0 && exit_code !== 0) {
    return other(`${name} exited with status ${exit_code}, though its report shows no failure.`);
  }
  if (failed.length > 0 && exit_code === 0)
    return other(`${name} exited with status 0, though its report shows failures.`);
  return faults;
}

const LEADS = {
  drift: 'Tracked files changed during the run, so there is no grade',
  failed: 'Failed',
  missing: 'Missing from the report',
  skipped: 'Newly skipped',
} as const;

export async function describeFaults(faults: Fault[], most = 5): Promise<string> {
  // There may be half a million, so the rest are only counted.
  const byKind = new Map<string, { first: string[]; all: LargeSet<string> }>();
  for await (const slice of slices(faults)) {
    for (const { kind, subject } of slice) {
      const seen = byKind.get(kind) ?? { first: [], all: new LargeSet<string>() };
      if (seen.first.length < most && !seen.all.has(subject)) seen.first.push(oneLine(subject, 400));
      seen.all.add(subject);
      byKind.set(kind, seen);
    }
  }
  const subjects = (kind: string): string[] => byKind.get(kind)?.first ?? [];
  const lists = Object.entries(LEADS).flatMap(([kind, lead]) =>
    byKind.has(kind) ? [`${lead}: ${listed(subjects(kind), most, byKind.get(kind)?.all.size)}.`] : [],
  );
  const hint = byKind.has('drift') ? ['A file that a build or a test may rewrite belongs in policy.generated.'] : [];
  return [...lists, ...subjects('other'), ...hint].join(' ');
}
