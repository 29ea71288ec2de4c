import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Home } from '../config/home.js';
import type { Config } from '../model/config.js';
import { factsOf, limitFactsOf } from '../model/facts.js';
import type { Launch } from '../model/formats.js';

/** All of relay.yaml that bears on a running attempt, but for the policy, which is in its evidence. */
export type AttemptSettings = Pick<Config, 'worker' | 'reviewer' | 'limits' | 'prices' | 'sandbox'>;

/** They may hold secrets, so they are kept apart from the evidence and the journal, and only while the attempt is open. */
function pathOf(home: Home, id: string, attempt: number): string {
  return join(home.run, 'settings', `${id}.${attempt}.json`);
}

export function freezeSettings(home: Home, id: string, attempt: number, config: Config): void {
  const { worker, reviewer, limits, prices, sandbox } = config;
  const path = pathOf(home, id, attempt);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ worker, reviewer, limits, prices, sandbox }), { mode: 0o600 });
}

/** Undefined where they are gone, as after a restore. */
export function frozenSettings(home: Home, id: string, attempt: number): AttemptSettings | undefined {
  try {
    return JSON.parse(readFileSync(pathOf(home, id, attempt), 'utf8'));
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
  const text = ({ worker, reviewer, sandbox }: AttemptSettings): string => JSON.stringify([worker, reviewer, sandbox]);
  return text(a) === text(b);
}
