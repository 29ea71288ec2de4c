import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { openEvidence } from '../evidence/folder.js';
import { secretsUnder } from '../evidence/masked-policy.js';
import { takeBaseline } from '../grading/baseline.js';
import { runCommand } from '../grading/command.js';
import { gradeCandidate } from '../grading/grade.js';
import { TailSink } from '../host/streams.js';
import { EnvironmentError, Refusal } from '../model/errors.js';
import { proofInputsOf } from '../model/facts.js';
import type { Grade, Reproduction, Round } from '../model/formats.js';
import { reproductionOf } from '../review/reproduce.js';
import type { Workbench } from '../workspace/bench.js';
import { prepareBase } from '../workspace/prepare.js';
import {
  addReproduction,
  type EnvironmentDifference,
  environmentDifferences,
  type Statuses,
  statusesOf,
  type TestDifference,
  testDifferences,
} from './compare.js';
import { withScratch } from './scratch.js';
import { nameOf, type SealedAttempt } from './sealed-attempt.js';

export interface Replay {
  result: 'same' | 'different';
  attempt: string;
  commit: string;
  recorded: Grade['outcome'];
  replayed: Pick<Grade, 'outcome' | 'reason'>[];
  /** How many results were compared, the baseline's included. */
  compared: number;
  tests: TestDifference[];
  environment: EnvironmentDifference[];
}

export interface ReplayOptions {
  times: number;
  /** For each replay. */
  timeoutMs: number;
  signal: AbortSignal;
  progress?(done: number, total: number): void;
}

/** The recorded reports had their secrets masked, so the new ones must too, or a test's name could differ. */
type ReplayBench = Workbench & { secrets: string[] };

/** Grades an attempt's last candidate again, the base too, and reruns the blockers' commands. No agent runs, and the evidence is only read. */
export async function replayAttempt(
  attempt: SealedAttempt,
  bench: ReplayBench,
  options: ReplayOptions,
): Promise<Replay> {
  const { launch, result, spec, read } = attempt;
  const grade = result.rounds.findLast((round) => round.grade)?.grade;
  if (!grade || !result.baseline) {
    throw new Refusal(`${nameOf(launch)} ended as ${result.outcome} before any commit was graded.`, {
      fix: `\`relay show ${nameOf(launch)}\` tells what happened.`,
    });
  }
  const environment = environmentDifferences(launch.sandbox, await bench.driver.facts());
  const recorded = await statusesOf(result.baseline, grade, spec, read);
  for (const [round, one] of reproductionsIn(result.rounds)) addReproduction(recorded, round, one);
  const replays: { grade: Grade; statuses: Statuses }[] = [];
  while (replays.length < options.times) {
    options.progress?.(replays.length, options.times);
    replays.push(await gradeAgain(attempt, bench, grade.candidate, options));
  }
  const tests = testDifferences(
    recorded,
    replays.map(({ statuses }) => statuses),
  );
  const replayed = replays.map(({ grade: { outcome, reason } }) => ({ outcome, reason }));
  const same = tests.length === 0 && replayed.every(({ outcome }) => outcome === grade.outcome);
  return {
    result: same ? 'same' : 'different',
    attempt: nameOf(launch),
    commit: grade.candidate,
    recorded: grade.outcome,
    replayed,
    compared: recorded.size,
    tests,
    environment,
  };
}

function reproductionsIn(rounds: Round[]): [number, Reproduction][] {
  return rounds.flatMap(
    ({ round, review }) => review?.reproductions?.map((one): [number, Reproduction] => [round, one]) ?? [],
  );
}

function gradeAgain(
  { launch, result, spec, policy }: SealedAttempt,
  bench: ReplayBench,
  candidate: string,
  options: ReplayOptions,
): Promise<{ grade: Grade; statuses: Statuses }> {
  return withScratch(async (scratch) => {
    const deadline = AbortSignal.timeout(options.timeoutMs);
    const signal = AbortSignal.any([options.signal, deadline]);
    const id = `replay-${randomUUID().slice(0, 8)}`;
    const evidence = openEvidence(join(scratch, 'evidence'), secretsUnder(policy, bench.secrets));
    try {
      const prepared = await prepareBase(bench, {
        id: `${id}-setup`,
        base: launch.base,
        refs: launch.refs ?? [],
        log: () => new TailSink(1),
        signal,
      });
      const graded = result.rounds.findLast((round) => round.grade) as Round;
      const context = { bench, prepared, spec, signal, fresh: true, ...proofInputsOf(launch, graded) };
      const baseline = await takeBaseline({ ...context, id: `${id}-baseline`, evidence: evidence.within('baseline') });
      const grade = await gradeCandidate(
        { ...context, id: `${id}-grade`, evidence: evidence.within('grade') },
        baseline,
        candidate,
      );
      const read = (path: string): Promise<Buffer> => evidence.read(path);
      const statuses = await statusesOf(baseline, grade, spec, read);
      for (const [index, [round, one]] of reproductionsIn(result.rounds).entries()) {
        const commit = result.rounds[round - 1]?.grade?.candidate ?? candidate;
        const order = { name: `reproduce-${index}`, commit, command: one.command, limitMs: launch.limits.stall_ms };
        const run = await runCommand({ ...context, id, evidence }, order);
        addReproduction(statuses, round, await reproductionOf(one, run, read));
      }
      signal.throwIfAborted();
      return { grade, statuses };
    } catch (error) {
      if (options.signal.aborted) throw new Refusal('It was interrupted.');
      if (!deadline.aborted) throw error;
      throw new EnvironmentError(`Grading took longer than ${options.timeoutMs / 1000} s.`, {
        fix: 'Raise --timeout.',
      });
    }
  });
}
