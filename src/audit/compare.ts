import { isDeepStrictEqual } from 'node:util';
import type { Baseline, Grade, Reproduction, SandboxFacts, Spec, TestRun } from '../model/formats.js';
import { type Observation, observationsOf } from './observations.js';
import type { ReadEvidence } from './sealed-folder.js';

/** Statuses by run and test. */
export type Statuses = Map<string, { run: string; test: string; status: string }>;

export interface TestDifference {
  run: string;
  test: string;
  /** passed, failed, skipped or absent; or the result of a blocker's command. */
  recorded: string;
  /** One for each replay. */
  replayed: string[];
  /** The replays disagree among themselves. */
  flaky: boolean;
}

export interface EnvironmentDifference {
  what: string;
  recorded: string;
  now: string;
  /** The variables, mounts or hosts that the attempt had, and the replay has not. */
  lacking?: string[];
}

export async function statusesOf(baseline: Baseline, grade: Grade, spec: Spec, read: ReadEvidence): Promise<Statuses> {
  const statuses: Statuses = new Map();
  const labelled = [
    ...baseline.runs.map((run): [string, TestRun] => [`baseline ${run.name}`, run]),
    ...grade.runs.map((run): [string, TestRun] => [run.name, run]),
  ];
  for (const [name, testRun] of labelled) {
    const run = testRun.rerun > 0 ? `${name}, rerun ${testRun.rerun}` : name;
    const times = new Map<string, number>();
    for (const { id, status } of repeatable(testRun, await observationsOf(testRun, spec, read))) {
      const nth = (times.get(id) ?? 0) + 1;
      times.set(id, nth);
      statuses.set(JSON.stringify([run, id, nth]), { run, test: id, status });
    }
  }
  return statuses;
}

/**
 * How far a run gets before a limit stops it depends on the machine, so such a run is compared as one failure. A mutant
 * may do anything, such as loop until the stack or the time runs out, so only whether it was caught is compared.
 */
function repeatable(run: TestRun, observations: Observation[]): Observation[] {
  const stopped = run.timed_out || [run.build, ...run.suites, ...run.checks].some((command) => command?.stopped);
  if (!stopped && run.purpose !== 'mutant') return observations;
  const failed = stopped || observations.some(({ status }) => status === 'failed');
  return [{ id: '(the whole run)', status: failed ? 'failed' : 'passed', isTest: false }];
}

/** Adds what a blocker's command gave in a round. */
export function addReproduction(statuses: Statuses, round: number, { finding, command, result }: Reproduction): void {
  const entry = { run: `review ${round}`, test: `the command of ${finding}`, status: result };
  statuses.set(JSON.stringify([entry.run, finding, command]), entry);
}

export function testDifferences(recorded: Statuses, replays: Statuses[]): TestDifference[] {
  const everyTest = new Map([recorded, ...replays].flatMap((statuses) => [...statuses]));
  const renamed = renamedIn([recorded, ...replays]);
  return [...everyTest].flatMap(([key, { run, test }]) => {
    const statusIn = (statuses: Statuses): string => statuses.get(key)?.status ?? 'absent';
    const replayed = replays.map(statusIn);
    if (renamed(key, run)) return [];
    if (replayed.every((status) => status === statusIn(recorded))) return [];
    return { run, test, recorded: statusIn(recorded), replayed, flaky: new Set(replayed).size > 1 };
  });
}

/** A name that holds the time or something random is in no other try. Such tests are compared by their numbers. */
function renamedIn(tries: Statuses[]): (key: string, run: string) => boolean {
  const isOwn = (key: string): boolean => !tries.every((statuses) => statuses.has(key));
  const byRun = new Map<string, string[][]>();
  for (const [index, statuses] of tries.entries()) {
    for (const [key, { run, status }] of statuses) {
      if (!isOwn(key)) continue;
      const lists = byRun.get(run) ?? tries.map((): string[] => []);
      lists[index]?.push(status);
      byRun.set(run, lists);
    }
  }
  const agree = (lists: string[][]): boolean => new Set(lists.map((list) => list.sort().join())).size === 1;
  const runs = new Set([...byRun].flatMap(([run, lists]) => (agree(lists) ? run : [])));
  return (key, run) => runs.has(run) && isOwn(key);
}

export function environmentDifferences(recorded: SandboxFacts, now: SandboxFacts): EnvironmentDifference[] {
  const [before, after] = [described(recorded), described(now)];
  const lacking = (what: string): string[] => {
    const list = what === 'sandbox.env' ? 'env' : what === 'mounts' && what;
    return list ? recorded[list].filter((one) => !now[list].includes(one)) : [];
  };
  // What is lacking comes first, as the likeliest cause of another result.
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort((a, b) => Math.sign(lacking(b).length) - Math.sign(lacking(a).length))
    .filter((what) => !isDeepStrictEqual(before.get(what), after.get(what)))
    .map((what) => ({
      what,
      recorded: before.get(what) || 'none',
      now: after.get(what) || 'none',
      ...(lacking(what).length > 0 && { lacking: lacking(what) }),
    }));
}

function described(facts: SandboxFacts): Map<string, string> {
  // Before these were recorded, bubblewrap's sandboxes had no filter.
  const { driver, toolchain, limits, env, mounts, syscall_filter, user_namespaces = driver === 'bwrap' } = facts;
  return new Map([
    ['driver', driver],
    ...Object.entries(toolchain),
    ...limits.map(({ name, value, enforcement }) => [`${name} limit`, `${value} (${enforcement})`] as const),
    ['system-call filter', syscall_filter ? "Relay's" : ''],
    ['user namespaces', user_namespaces ? 'allowed' : ''],
    ['sandbox.env', env.toSorted().join(', ')],
    ['mounts', mounts.toSorted().join(', ')],
  ]);
}
