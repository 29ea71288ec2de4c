import { posix } from 'node:path';
import { entriesAt, textOf } from '../git/objects.js';
import { LargeMap } from '../host/large-collections.js';
import { slices } from '../host/slices.js';
import type { TestRun } from '../model/formats.js';
import type { TestCase } from '../runners/reports/report.js';
import type { JudgeContext, RunPlan } from './context.js';
import { hasRules, within } from './paths.js';
import { suiteResults } from './results.js';
import { suitesOf } from './suite-command.js';

/** How many tests bear each id. */
export type Tally = Omit<LargeMap<string, number>, 'delete'>;

/** What a run shows of which tests there are. */
export interface Inventory {
  /** The cases that ran, whether they passed or failed. */
  ran: Tally;
  passed: Tally;
  skipped: Tally;
  /** The ids that stand for code that did not load. */
  unloaded: Set<string>;
  /** Those of them that are files which declare cases, and so must never pass as a bare file. */
  mustDeclare: Set<string>;
  /** The ids that stand for a hook that failed, so that the tests behind it never started. */
  failedSetUps: Set<string>;
  /** The ids that stand for a whole file that passed. */
  bareFiles: Set<string>;
  /** Those of them whose text declares cases. */
  cutShort: Set<string>;
  /** Whether every suite ran and gave a whole report. */
  whole: boolean;
}

export type Reader = Pick<JudgeContext, 'repository' | 'policy' | 'read'>;

const taken = new WeakMap<TestRun, Promise<Inventory>>();

/** Taken once for each run, and shared: do not change it. */
export function inventoryOf(reader: Reader, run: TestRun): Promise<Inventory> {
  const inventory = taken.get(run) ?? takeInventory(reader, run);
  taken.set(run, inventory);
  return inventory;
}

export async function inventoryAt(judging: JudgeContext, plan: RunPlan): Promise<Inventory> {
  return inventoryOf(judging, await judging.obtain(plan));
}

async function takeInventory({ repository, policy, read }: Reader, run: TestRun): Promise<Inventory> {
  const results = await suiteResults(run, read);
  const inventory: Inventory = {
    ran: new LargeMap(),
    passed: new LargeMap(),
    skipped: new LargeMap(),
    unloaded: new Set(),
    mustDeclare: new Set(),
    failedSetUps: new Set(),
    bareFiles: new Set(),
    cutShort: new Set(),
    whole:
      run.with_suites && results.length === suitesOf(policy, run).length && results.every(({ problem }) => !problem),
  };
  const knowsHooks = hasRules(policy, 2);
  const isTest = within(policy, policy.tests);
  const declaresCases = async (file: string): Promise<boolean> => {
    const text = await textOf(repository, (await entriesAt(repository, run.commit, [file])).get(file));
    return /['"]node:test['"]/.test(text) && /(?:\b(?:test|it|describe|suite)|['"]\))(?:\.\w+)?\(/.test(text);
  };
  for (const [index, { cases }] of results.entries()) {
    const fileOf = ({ file }: TestCase): string | undefined => {
      if (!file || file.startsWith('/')) return file?.slice(1);
      const path = posix.join(policy.folder, policy.suites[index]?.folder ?? '', file);
      return isTest(path) ? path : undefined;
    };
    for await (const slice of slices(cases)) {
      for (const one of slice) {
        const { id, status, standIn } = one;
        const file = fileOf(one);
        if (status === 'failed' && (file || standIn === 'load')) {
          inventory.unloaded.add(id);
          if (file && (await declaresCases(file))) inventory.mustDeclare.add(id);
        } else if (standIn && knowsHooks) {
          if (one.isSetUp) inventory.failedSetUps.add(id);
        } else if (!standIn || standIn === 'hook') {
          add(status === 'skipped' ? inventory.skipped : inventory.ran, id);
          if (status === 'passed') add(inventory.passed, id);
          if (file) inventory.bareFiles.add(id);
          if (file && (await declaresCases(file))) inventory.cutShort.add(id);
        }
      }
    }
  }
  return inventory;
}

export function add(tally: Tally, id: string, count = 1): void {
  tally.set(id, (tally.get(id) ?? 0) + count);
}

/** What `a` has beyond `b`. */
export async function beyond(a: Tally, b: Tally): Promise<Tally> {
  const more: Tally = new LargeMap();
  for await (const slice of slices(a)) {
    for (const [id, count] of slice) if (count > (b.get(id) ?? 0)) more.set(id, count - (b.get(id) ?? 0));
  }
  return more;
}

/** The larger count of each id. */
export async function union(...tallies: Tally[]): Promise<Tally> {
  const all: Tally = new LargeMap();
  for (const tally of new Set(tallies)) {
    for await (const slice of slices(tally))
      for (const [id, count] of slice) all.set(id, Math.max(count, all.get(id) ?? 0));
  }
  return all;
}
