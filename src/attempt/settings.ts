import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { workersFor } from '../config/agents.js';
import type { Home } from '../config/home.js';
import { applyLimits } from '../config/sections.js';
import { flagPlace } from '../config/typed/read.js';
import type { AgentConfig, Config } from '../model/config.js';
import { factsOf, limitFactsOf } from '../model/facts.js';
import type { Launch } from '../model/formats.js';

/** All of relay.yaml that bears on a running attempt, but for the policy, which is in its evidence. */
export type AttemptSettings = Pick<Config, 'worker' | 'reviewer' | 'limits' | 'prices' | 'sandbox'>;

const DEFAULT_LIMITS = applyLimits({}, flagPlace('limits'));

/** What decides an attempt's worker: the names in its spec, and how many attempts have failed. */
export interface WorkerChoice {
  names?: string[];
  failures: number;
}

/** Settings that an earlier release froze have no `choice`. */
type Frozen = AttemptSettings & { choice?: WorkerChoice };

/** relay.yaml with `worker` set to the one whose turn it is. The last takes all the attempts that are left. */
export function withWorker(config: Config, { names, failures }: WorkerChoice): Config {
  const workers = workersFor(config, names);
  return { ...config, workers, worker: workers[Math.min(failures, workers.length - 1)] as AgentConfig };
}

/** The same, or nothing where relay.yaml no longer has an agent that the spec names. */
export function withWorkerIfKnown(config: Config, choice: WorkerChoice): Config | undefined {
  return choice.names?.some((name) => !Object.hasOwn(config.agents, name)) ? undefined : withWorker(config, choice);
}

/** Whether relay.yaml would now give this attempt other agents or another sandbox. */
export function isOutdated(frozen: Frozen, config: Config): boolean {
  const now = withWorkerIfKnown(config, frozen.choice ?? { failures: 0 });
  return !now || !sameAgentsAndSandbox(frozen, now);
}

/** They may hold secrets, so they are kept apart from the evidence and the journal, and only while the attempt is open. */
function pathOf(home: Home, id: string, attempt: number): string {
  return join(home.run, 'settings', `${id}.${attempt}.json`);
}

export function freezeSettings(home: Home, id: string, attempt: number, config: Config, choice: WorkerChoice): void {
  const { worker, reviewer, limits, prices, sandbox } = config;
  const path = pathOf(home, id, attempt);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ worker, reviewer, limits, prices, sandbox, choice }), { mode: 0o600 });
}

/** Undefined where they are gone, as after a restore. */
export function frozenSettings(home: Home, id: string, attempt: number): Frozen | undefined {
  try {
    const frozen: Frozen = JSON.parse(readFileSync(pathOf(home, id, attempt), 'utf8'));
    // They lack any limit that is newer than their release.
    return { ...frozen, limits: { ...DEFAULT_LIMITS, ...frozen.limits } };
  } catch {
    return undefined;
  }
}

export function discardSettings(home: Home, id: string, attempt: number): void {
  rmSync(pathOf(home, id, attempt), { force: true });
}

/** What a launch records of its settings. */
export function launchFacts({
  worker,
  reviewer,
  limits,
}: AttemptSettings): Pick<Launch, 'worker' | 'reviewer' | 'limits'> {
  return {
    worker: factsOf(worker),
    reviewer: reviewer === 'none' ? 'none' : factsOf(reviewer),
    limits: limitFactsOf(limits),
  };
}

/** Whether running under `settings` would leave the launch true. */
export function fitsLaunch(settings: AttemptSettings, launch: Launch, redact: (text: string) => string): boolean {
  const facts = JSON.parse(redact(JSON.stringify(launchFacts(settings))));
  const { worker, reviewer, limits, sandbox } = launch;
  const launched = { worker, reviewer, limits: { ...facts.limits, ...limits } };
  return isDeepStrictEqual(facts, launched) && settings.sandbox.driver === sandbox.driver;
}

export function sameAgentsAndSandbox(a: AttemptSettings, b: AttemptSettings): boolean {
  const stored = ({ worker, reviewer, sandbox }: AttemptSettings): unknown =>
    JSON.parse(JSON.stringify([worker, reviewer, sandbox]));
  return isDeepStrictEqual(stored(a), stored(b));
}
