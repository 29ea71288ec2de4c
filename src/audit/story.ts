import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { parseLaunchedSpec } from '../config/spec.js';
import { attemptDir, openEvidence } from '../evidence/folder.js';
import { changesBetween } from '../git/diff.js';
import type { Repository } from '../git/repository.js';
import { messageOf, Refusal } from '../model/errors.js';
import { feedbackIn, workerOf } from '../model/facts.js';
import type { Launch, Policy, Result, Round, Spec, TestRun } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import { totalUsage } from '../model/usage.js';
import { orThrow, parseFormat } from '../model/validate.js';
import type { Store } from '../store/store.js';
import { failuresIn } from './failures.js';
import { type Interruption, interruptionsIn } from './interruptions.js';
import { observationsOf } from './observations.js';
import type { ReadEvidence } from './sealed-folder.js';
import type { RoundStory, RunStory, Story } from './story-shape.js';

export type { RoundStory, RunStory, Story };

type Progress = Pick<Result, 'baseline' | 'rounds' | 'hosts' | 'cost'> & Pick<Story, 'steps'>;

export interface StorySource {
  dir: string;
  launch: Launch;
  spec: Spec;
  /** The result, or for an open attempt as much as the journal has. */
  result: Progress & Partial<Omit<Result, keyof Progress>>;
  policy: Pick<Policy, 'folder'>;
  repository: Repository;
  read: ReadEvidence;
  interruptions?: Interruption[];
}

/** The story of an attempt in a home, finished or not. `repository` is opened on the home's mirror. */
export async function attemptStory(
  { home, store, repository }: { home: Home; store: Store; repository: Repository },
  id: string,
  attempt: number,
): Promise<Story> {
  const lost = store
    .entries({ subject: specSubject(id), type: 'attempt_lost' })
    .find(({ data }) => data.attempt === attempt);
  if (lost) throw new Refusal(lost.data.reason, { fix: '`relay status` tells where the spec stands.' });
  const folder = openEvidence(attemptDir(home, id, attempt), []);
  const read: ReadEvidence = (path) => folder.read(path);
  let records: Pick<StorySource, 'launch' | 'spec' | 'result' | 'policy'>;
  const isOpen = store.spec(id)?.open?.attempt === attempt;
  try {
    const launch = orThrow(parseFormat('launch', String(await read('launch.json'))), 'launch.json');
    const result = isOpen
      ? progressOf(store, id)
      : orThrow(parseFormat('result', String(await read('result.json'))), 'result.json');
    const policy = orThrow(parseFormat('policy', String(await read('policy.json'))), 'policy.json');
    records = { launch, result, policy, spec: parseLaunchedSpec(await read('spec'), launch) };
  } catch (error) {
    throw new Refusal(`The evidence of ${id}/${attempt} cannot be read: ${messageOf(error)}`, {
      fix: `\`relay verify ${id}/${attempt}\` tells what is wrong.`,
    });
  }
  const interruptions = interruptionsIn(store.attemptEntries(id, attempt), isOpen && !store.isHeld(specSubject(id)));
  return storyOf({ ...records, dir: folder.dir, repository, read, interruptions });
}

/** The outcome, or for an open attempt whether it is running. */
export function standingOf({ outcome, interruptions }: Story): string {
  const last = interruptions.at(-1);
  if (outcome !== 'open') return outcome;
  return last?.to !== null ? 'running' : last.cause === 'interrupted' ? 'interrupted' : 'suspended';
}

function progressOf(store: Store, id: string): Progress {
  const progress = store.progress(id);
  const { steps, rounds, hosts, cost } = progress;
  return { steps, rounds, hosts, cost, baseline: progress.resultOf('baseline') };
}

export async function storyOf(source: StorySource): Promise<Story> {
  const { dir, launch, spec, result } = source;
  const { goal, done, risk, scope, may_change = [] } = spec;
  const gaps: string[] = [];
  const obstacle = result.rounds.at(-1)?.grade?.obstacle;
  return {
    spec: launch.spec,
    attempt: launch.attempt,
    home: launch.home,
    dir,
    outcome: result.outcome ?? 'open',
    reason: result.reason ?? null,
    launched_at: launch.launched_at,
    finished_at: result.finished_at ?? null,
    asked: { goal, done, risk, scope, may_change, file: launch.spec_file, sha256: launch.spec_sha256 },
    authority: launch.authority,
    answers: launch.answers,
    feedback: feedbackIn(launch, result.rounds),
    waivers: launch.waivers,
    accepted: result.rounds.findLast(({ grade }) => grade)?.grade?.accepted ?? [],
    seed: launch.seed ?? null,
    base: launch.base,
    base_branch: launch.base_branch,
    sandbox: launch.sandbox,
    worker: workerOf(launch, result.rounds) ?? launch.worker,
    reviewer: launch.reviewer,
    isolation: result.isolation ?? null,
    baseline: result.baseline
      ? { proves: result.baseline.proves, runs: await runStories(source, result.baseline.runs, gaps) }
      : null,
    rounds: await Promise.all(result.rounds.map((round) => roundStory(source, round, gaps))),
    steps: result.steps,
    interruptions: source.interruptions ?? [],
    folder: source.policy.folder,
    hosts: result.hosts,
    cost: { roles: result.cost, total: totalUsage(Object.values(result.cost)) },
    candidate: result.rounds.findLast(({ candidate }) => candidate)?.candidate ?? null,
    branch: result.branch ?? null,
    obstacle: obstacle
      ? {
          paths: obstacle.paths,
          diff: obstacle.diff,
          exceptions: obstacle.exceptions ?? [],
          may_change_line: `may_change: ${JSON.stringify(obstacle.may_change)}`,
        }
      : null,
    gaps,
  };
}

async function roundStory(source: StorySource, round: Round, gaps: string[]): Promise<RoundStory> {
  const { dir, launch, repository } = source;
  const present = (name: string): string | null => {
    const path = `round-${round.round}/${name}`;
    return existsSync(join(dir, path)) ? path : null;
  };
  const changes = round.candidate
    ? await orGap(changesBetween(repository, launch.base, round.candidate), `The changes of round ${round.round}`, gaps)
    : [];
  return {
    ...round,
    touched: changes.map(({ path, before, after }) => ({
      path,
      change: !before ? 'added' : after ? 'changed' : 'removed',
    })),
    runs: await runStories(source, round.grade?.runs.filter(({ purpose }) => !purpose) ?? [], gaps),
    diff: present('candidate.diff'),
    transcript: present('transcript.log'),
  };
}

function runStories({ spec, read }: StorySource, runs: TestRun[], gaps: string[]): Promise<RunStory[]> {
  const storyOfRun = async (run: TestRun): Promise<RunStory> => {
    const seen = await orGap(observationsOf(run, spec, read), `The reports of the run ${run.name}`, gaps);
    const tests = (status: string): string[] =>
      seen.flatMap((one) => (one.isTest && one.status === status ? one.id : []));
    const failedTests = tests('failed');
    return {
      name: run.name,
      hidden: run.hidden,
      rerun: run.rerun,
      passed: tests('passed').length,
      skipped: tests('skipped').length,
      // A suite's exit status adds nothing once one of its tests is known to have failed.
      failed: failedTests.length > 0 ? failedTests : seen.flatMap(({ id, status }) => (status === 'failed' ? id : [])),
      failures: seen.length > 0 ? await orGap(failuresIn(run, spec, read), `The failures of ${run.name}`, gaps) : [],
      logs: [...(run.build ? [run.build] : []), ...run.suites, ...run.checks].map(({ log }) => log),
    };
  };
  return Promise.all(runs.map(storyOfRun));
}

function orGap<T>(reading: Promise<T[]>, what: string, gaps: string[]): Promise<T[]> {
  return reading.catch((error: unknown) => {
    gaps.push(`${what} cannot be read: ${messageOf(error)}`);
    return [];
  });
}
