import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { openEvidence } from '../evidence/folder.js';
import { TailSink } from '../host/streams.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { RelayError } from '../model/errors.js';
import { escapeGlob } from '../model/globs.js';
import { counted, listed, oneLine, printable } from '../model/text.js';
import type { Workbench } from '../workspace/bench.js';
import { prepareBase } from '../workspace/prepare.js';
import { type RunContext, readerOf } from './context.js';
import { describeFaults, type Fault, faultsIn } from './faults.js';
import { beyond, type Inventory, inventoryOf, union } from './inventory.js';
import { namedIn } from './naming.js';
import { ownerPath } from './paths.js';
import { suitesPlan } from './plans.js';
import { randomNames, renamed } from './renames.js';
import { runTests } from './run.js';
import { withoutSaved } from './saved-files.js';

const RUNS = 3;
const topic = 'tests';

interface Watch {
  /** For each stage. */
  timeoutMs: number;
  onStage(stage: string): void;
}

/** Runs the base's tests a few times in the sandbox, to find what would fail honest work. */
export async function diagnoseBase(
  bench: Workbench,
  base: string,
  { timeoutMs, onStage }: Watch,
): Promise<Diagnosis[]> {
  const overdue = new AbortController();
  const { signal } = overdue;
  const deadline = setTimeout(() => overdue.abort(), timeoutMs).unref();
  let stage = 'Checking out the base';
  const begin = (next: string): void => {
    stage = next;
    deadline.refresh();
    onStage(next);
  };
  const log = (): TailSink => {
    begin('Running `policy.setup`');
    return new TailSink(1);
  };
  await mkdir(bench.cacheDir, { recursive: true });
  const dir = await mkdtemp(join(bench.cacheDir, 'doctor-'));
  const id = `doctor-${process.pid}`;
  try {
    const prepared = await prepareBase(bench, { id, base, log, signal });
    return await examine({ bench, prepared, evidence: openEvidence(dir, []), id, signal }, begin);
  } catch (error) {
    if (signal.aborted) {
      const fix = 'Look for a command that waits for input or watches files, or raise `limits.timeout`.';
      return [{ topic, level: 'problem', message: `${stage} did not end within \`limits.timeout\`.`, fix }];
    }
    if (!(error instanceof RelayError)) throw error;
    return [{ topic, level: 'problem', message: error.message, fix: error.fix }];
  } finally {
    clearTimeout(deadline);
    await rm(dir, { recursive: true, force: true });
  }
}

async function examine(context: RunContext, begin: (stage: string) => void): Promise<Diagnosis[]> {
  const { repository, policy } = context.bench;
  const read = readerOf(context);
  const failures: Set<string>[] = [];
  const seen: Inventory[] = [];
  const redLint = new Set<string>();
  for (let rerun = 0; rerun < RUNS; rerun += 1) {
    begin(`Running the tests (${rerun + 1} of ${RUNS})`);
    const run = withoutSaved(await runTests(context, { ...suitesPlan(`run-${rerun}`, context.prepared.base), rerun }));
    const faults = await faultsIn(run, { policy, read });
    if (run.drift.length > 0) {
      const fix = linesFor(
        'generated',
        policy.generated,
        run.drift.map((path) => escapeGlob(ownerPath(policy, path))),
      );
      return [
        {
          topic,
          level: 'problem',
          message: await describeFaults(faults),
          fix: `Stop the build from writing them, or: ${fix}`,
        },
      ];
    }
    const broken = faults.filter(({ kind }) => kind === 'other');
    if (broken.length > 0) return [await brokenDown(context, broken)];
    failures.push(new Set(faults.map(({ subject }) => subject)));
    seen.push(await inventoryOf({ repository, policy, read }, run));
    for (const [index, { name, exit_code }] of run.suites.entries())
      if (policy.suites[index]?.lint && exit_code !== 0) redLint.add(name);
  }

  const failed = [...new Set(failures.flatMap((ids) => [...ids]))];
  const always = (id: string): boolean => failures.every((ids) => ids.has(id));
  const isFlaky = namedIn(policy.flaky);
  const [red, flaky] = [failed.filter(always), failed.filter((id) => !always(id) && !isFlaky(id))];
  const rename = await randomNames([[seen[0], seen[1]] as [Inventory, Inventory]]);
  const tallies = await Promise.all(seen.map(async (one) => (await renamed(one, rename)).ran));
  const all = await union(...tallies);
  const isKnown = namedIn(policy.known_failing);
  const absent = await union(...(await Promise.all(tallies.map((ran) => beyond(all, ran)))));
  const unstable = [...absent.keys()].filter((id) => !isKnown(id));
  const warn = (ids: string[], what: string, fix: string): Diagnosis[] =>
    ids.length > 0
      ? [{ topic, level: 'warning', message: `${what}: ${listed(ids.map((id) => oneLine(id)))}.`, fix }]
      : [];
  const found = [
    ...warn(
      red,
      'Failing on the base, so every candidate must mend them',
      linesFor('known_failing', policy.known_failing, red),
    ),
    ...warn(flaky, `Failing in some of ${RUNS} runs of the base`, linesFor('flaky', policy.flaky, flaky)),
    ...warn(unstable, 'Reported in only some runs of the base', 'Have these tests run every time.'),
    ...warn(
      [...redLint],
      'Linters that fail on the base, so they judge no candidate',
      'Mend what they find. They have no network.',
    ),
  ];
  const total = [...all.values()].reduce((sum, count) => sum + count, 0);
  const message = `The base passes in the sandbox, ${RUNS} times over (${total > 0 ? counted(total, 'test') : 'by exit status'}).`;
  return found.length > 0 ? found : [{ topic, level: 'ok', message }];
}

async function brokenDown(context: RunContext, faults: Fault[]): Promise<Diagnosis> {
  const log = faults[0]?.log;
  const tail = log ? printable(String((await readerOf(context)(log)).subarray(-1500))).trim() : '';
  return {
    topic,
    level: 'warning',
    message: `On the base: ${await describeFaults(faults)}${tail && `\n${tail}`}`,
    fix: 'Unless a spec is to mend this, check policy.setup, policy.build, policy.test and policy.report in relay.yaml. Tests have no network.',
  };
}

function linesFor(key: string, present: string[], more: string[]): string {
  const items = [...present, ...more].map((item) => `    - ${printable(JSON.stringify(item))}`);
  return [`Under \`policy:\` in relay.yaml, set\n  ${key}:`, ...items].join('\n');
}
