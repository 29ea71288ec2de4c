import { randomUUID } from 'node:crypto';
import { withScratch } from '../audit/scratch.js';
import { openEvidence } from '../evidence/folder.js';
import { baseProblem, outputOf } from '../grading/base-problem.js';
import { type RunContext, readerOf } from '../grading/context.js';
import { describeFaults, faultsIn } from '../grading/faults.js';
import { beyond, type Inventory, inventoryOf, type Tally, union } from '../grading/inventory.js';
import { namedIn } from '../grading/naming.js';
import { suitesPlan } from '../grading/plans.js';
import { randomNames, renamed } from '../grading/renames.js';
import { runTests } from '../grading/run.js';
import { withoutSaved } from '../grading/saved-files.js';
import { TailSink } from '../host/streams.js';
import { RelayError } from '../model/errors.js';
import type { HostContact, TestRun } from '../model/formats.js';
import type { Failure } from '../runners/runner.js';
import type { Workbench } from '../workspace/bench.js';
import { prepareBase } from '../workspace/prepare.js';
import { SetupFailure } from '../workspace/setup.js';
import { generatedGlobs } from './generated.js';

/** Runs of the base that it takes to tell a flaky test from a failing one. */
export const RUNS = 3;

export interface Watch {
  /** For each stage. */
  timeoutMs: number;
  signal: AbortSignal;
  onStage(stage: string): void;
}

/** What a policy makes of the base. */
export interface Survey extends Failure {
  /** Why no change could pass, short of one that mends this. */
  problem?: { message: string; fix?: string };
  /** What is wrong with a run beyond its failed tests, where that is no such problem. */
  flaw?: string;
  /** The suites that have either. */
  broken: string[];
  /** The suites that have any fault. */
  failing: string[];
  refusedHosts: HostContact[];
  runs: number;
  /** How many tests passed in the first run, and how many ran in any. */
  passed: number;
  total: number;
  /** Tests that failed every time, and those of them that stand for code which did not load. */
  red: string[];
  unloaded: string[];
  flaky: string[];
  /** Tests that only some runs reported. */
  unstable: string[];
  /** Those of `known_failing` that passed every time. */
  mended: string[];
  redLinters: string[];
  /** Globs for the tracked files that the build writes, beyond `policy.generated`. */
  generated: string[];
}

const EMPTY: Survey = {
  ...{ stage: 'setup', log: '', broken: [], failing: [], refusedHosts: [], runs: 0, passed: 0, total: 0 },
  ...{ red: [], unloaded: [], flaky: [], unstable: [], mended: [], redLinters: [], generated: [] },
};

/** Installs the base and runs its tests in the sandbox. With `quick`, a first run that has faults is the only one. */
export function surveyBase(bench: Workbench, base: string, watch: Watch, { quick = false } = {}): Promise<Survey> {
  return withScratch(async (dir) => {
    const overdue = new AbortController();
    const signal = AbortSignal.any([overdue.signal, watch.signal]);
    const deadline = setTimeout(() => overdue.abort(), watch.timeoutMs).unref();
    let doing = 'Checking out the base';
    const begin = (next: string): void => {
      doing = next;
      deadline.refresh();
      watch.onStage(next);
    };
    const setupLog = new TailSink(64 * 1024);
    const log = (): TailSink => {
      begin('Running `policy.setup`');
      return setupLog;
    };
    const id = `doctor-${randomUUID().slice(0, 8)}`;
    let stage: Survey['stage'] = 'setup';
    try {
      const prepared = await prepareBase(bench, { id, base, log, signal });
      stage = 'tests';
      return await examine({ bench, prepared, evidence: openEvidence(dir, []), id, signal }, begin, quick);
    } catch (error) {
      watch.signal.throwIfAborted();
      if (overdue.signal.aborted) {
        const fix = 'Look for a command that waits for input or watches files, or raise `limits.timeout`.';
        return { ...EMPTY, stage, problem: { message: `${doing} did not end within \`limits.timeout\`.`, fix } };
      }
      if (!(error instanceof RelayError)) throw error;
      const refusedHosts = error instanceof SetupFailure ? error.hosts.filter(({ allowed }) => !allowed) : [];
      const output = [setupLog.text(), ...refusedHosts.map(({ refusal }) => refusal)].join('\n');
      return { ...EMPTY, stage, log: output, refusedHosts, problem: { message: error.message, fix: error.fix } };
    } finally {
      clearTimeout(deadline);
    }
  });
}

async function examine(context: RunContext, begin: (stage: string) => void, quick: boolean): Promise<Survey> {
  const { policy } = context.bench;
  const reader = { ...context.bench, read: readerOf(context) };
  const failures: Set<string>[] = [];
  const seen: Inventory[] = [];
  const survey: Survey = {
    ...EMPTY,
    stage: 'tests',
    refusedHosts: context.prepared.hosts.filter(({ allowed }) => !allowed),
  };
  while (survey.runs < RUNS) {
    const rerun = survey.runs++;
    begin(`Running the tests (${survey.runs} of ${RUNS})`);
    const run = withoutSaved(await runTests(context, { ...suitesPlan(`run-${rerun}`, context.prepared.base), rerun }));
    const faults = await faultsIn(run, reader);
    const others = faults.filter(({ kind }) => kind !== 'failed');
    const suitesWith = (some: typeof faults): string[] =>
      run.suites.flatMap(({ name, log }) => (some.some((fault) => fault.log === log) ? name : []));
    failures.push(new Set(faults.flatMap(({ kind, subject }) => (kind === 'failed' ? subject : []))));
    seen.push(await inventoryOf(reader, run));
    survey.redLinters = [...new Set([...survey.redLinters, ...redLintersIn(context, run)])];
    if (faults.length > 0 && (!survey.log || others.length > 0)) {
      const problem = await baseProblem(reader, run);
      survey.log = await outputOf(faults, reader.read);
      [survey.broken, survey.failing] = [
        suitesWith(problem && others.length === 0 ? faults : others),
        suitesWith(faults),
      ];
      if (run.build && run.suites.length === 0) survey.stage = 'build';
      if (problem) survey.problem = { message: problem.message };
      else if (others.length > 0) survey.flaw = await describeFaults(others);
    }
    if (policy.build && rerun === 0 && run.build?.exit_code === 0)
      survey.generated = await generatedGlobs(context, run.drift);
    if (survey.problem || survey.flaw || (quick && rerun === 0 && faults.length > 0)) break;
  }

  const failed = [...new Set(failures.flatMap((ids) => [...ids]))];
  const always = (id: string): boolean => failures.every((ids) => ids.has(id));
  const [isFlaky, isKnown] = [namedIn(policy.flaky), namedIn(policy.known_failing)];
  const [first, second = first] = seen as [Inventory, Inventory?];
  const rename = await randomNames([[first, second]]);
  const tallies = await Promise.all(seen.map(async (one) => (await renamed(one, rename)).ran));
  const all = await union(...tallies);
  const absent = await union(...(await Promise.all(tallies.map((ran) => beyond(all, ran)))));
  return {
    ...survey,
    passed: sizeOf(first.passed),
    total: sizeOf(all),
    red: failed.filter(always),
    unloaded: failed.filter((id) => first.unloaded.has(id)),
    flaky: failed.filter((id) => !always(id) && !isFlaky(id)),
    mended: policy.known_failing.filter((id) =>
      seen.every(({ passed, ran }) => passed.has(id) && passed.get(id) === ran.get(id)),
    ),
    unstable: [...absent.keys()].filter((id) => !isKnown(id)),
  };
}

function redLintersIn({ bench }: RunContext, run: TestRun): string[] {
  return run.suites.flatMap(({ name, exit_code }, index) =>
    bench.policy.suites[index]?.lint && exit_code !== 0 ? name : [],
  );
}

function sizeOf(tally: Tally): number {
  return [...tally].reduce((sum, [, count]) => sum + count, 0);
}
