import { findHome } from '../../config/home.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { followJob } from '../../jobs/follow.js';
import { type Runtime, withRuntime } from '../../jobs/runtime.js';
import { planJob } from '../../planning/job.js';
import { knownPlan } from '../../planning/journal.js';
import type { PlanStep } from '../../planning/next-step.js';
import { cancelProgram, continueProgram, hasStep } from '../../planning/program.js';
import { requestPlan } from '../../planning/request.js';
import { openStore } from '../../store/store.js';
import { refuseSecrets } from '../../threads/turn.js';
import type { CommonOptions } from '../command.js';
import { note, styled } from '../output.js';
import { onSignals } from '../signals.js';
import { awaitCancel } from '../work/await-cancel.js';
import { catchUp } from '../work/current.js';
import { readRequest } from './request.js';
import { printProgram } from './show.js';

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
  if (cancelProgram(store, id).run.running) await awaitCancel(home, (runtime) => planJob(runtime, id));
  printProgram(home, store, knownPlan(store, id), options);
}

/** Runs the plan's agents here, or waits for the process that does. */
async function follow(runtime: Runtime, id: string, options: CommonOptions): Promise<void> {
  const { home, store } = runtime;
  const { first: signal } = onSignals();
  const tell = (news: string): void => note(`  ${news}`);
  await followJob(runtime, planJob(runtime, id, announce), { signal, tell, askedAt: store.head().seq });
  const rested = knownPlan(store, id);
  printProgram(home, store, rested, options);
  const stopped = hasStep(store, rested);
  if (stopped) note(`Stopped. \`relay program continue ${id}\` goes on, as does a daemon.`);
  const ended = rested.phase === 'rejected' || rested.phase === 'cancelled';
  if (stopped || ended || (rested.waiting && !rested.waiting.checkpoint)) process.exitCode = 1;
}

function announce(step: PlanStep): void {
  if (step.to === 'propose') note('  The planner is at work…');
  if (step.to === 'accept') note('  The acceptor is checking the result…');
  if (step.to === 'review')
    note(
      step.look === 'brief'
        ? '  A fresh reviewer is reading the brief…'
        : '  Another is looking for what the brief dropped…',
    );
}
