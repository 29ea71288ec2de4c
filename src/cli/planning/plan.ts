import { setTimeout as sleep } from 'node:timers/promises';
import { findHome } from '../../config/home.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { type Runtime, withRuntime } from '../../jobs/runtime.js';
import { describeDelay, pendingDelay } from '../../model/delay.js';
import { delaysOf } from '../../model/plan.js';
import { advancePlan, requestPlan, type Step } from '../../planning/advance.js';
import { knownPlan } from '../../planning/journal.js';
import { cancelProgram, continueProgram } from '../../planning/program.js';
import { openStore } from '../../store/store.js';
import { refuseSecrets } from '../../threads/turn.js';
import type { CommonOptions } from '../command.js';
import { note, styled } from '../output.js';
import { onSignals } from '../signals.js';
import { catchUp } from '../work/current.js';
import { readRequest } from './request.js';
import { printProgram } from './show.js';

const POLL_MS = 200;

export async function plan(given: string, options: CommonOptions): Promise<void> {
  const home = findHome(options.home);
  const request = await readRequest(given);
  await withRuntime(home, async (runtime) => {
    await refuseSecrets(runtime, request);
    const { id } = await requestPlan(runtime, request);
    note(styled('bold', `Plan ${id}`));
    await follow(runtime, id, options);
  });
}

export async function resume(id: string, answer: string | undefined, options: CommonOptions): Promise<void> {
  await withRuntime(findHome(options.home), async (runtime) => {
    await refuseSecrets(runtime, answer);
    continueProgram(runtime.store, id, answer?.trim() || undefined);
    await reapOrphans(runtime);
    await follow(runtime, id, options);
  });
}

export async function cancel(id: string, options: CommonOptions): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  await catchUp(home, store);
  printProgram(home, store, cancelProgram(store, id), options);
}

/** Runs the plan's agents here, or waits for the process that does. */
async function follow(runtime: Runtime, id: string, options: CommonOptions): Promise<void> {
  const { home, store } = runtime;
  const { first: signal } = onSignals();
  for (let told: string | null = null; !signal.aborted; await sleep(POLL_MS)) {
    const start = Date.now();
    const delay = describeDelay(delaysOf(knownPlan(store, id)), start);
    if (delay && delay !== told) note(`  ${delay}`);
    told = delay;
    if (delay || !(await advancePlan(runtime, id, signal, { onStep: announce }))) continue;
    if (!pendingDelay(delaysOf(knownPlan(store, id)), start)) break;
  }
  const rested = knownPlan(store, id);
  printProgram(home, store, rested, options);
  if (signal.aborted) note(`Stopped. \`relay program continue ${id}\` goes on, as does a daemon.`);
  const ended = rested.phase === 'rejected' || rested.phase === 'cancelled';
  if (signal.aborted || ended || (rested.waiting && !rested.waiting.checkpoint)) process.exitCode = 1;
}

function announce(step: Step): void {
  if (step.to === 'propose') note('  The planner is at work…');
  if (step.to === 'accept') note('  The acceptor is checking the result…');
  if (step.to === 'review')
    note(
      step.look === 'brief'
        ? '  A fresh reviewer is reading the brief…'
        : '  Another is looking for what the brief dropped…',
    );
}
