import { attemptJob } from '../../attempt/job.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
import { settle } from '../../daemon/settle.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { awaitsRebuild, BRANCHES } from '../../delivery/known-tips.js';
import { followJob } from '../../jobs/follow.js';
import type { Runtime } from '../../jobs/runtime.js';
import { errorFor } from '../../jobs/stop.js';
import { openLanding } from '../../landing/context.js';
import { publishSpec } from '../../landing/merge.js';
import { recheckBranches } from '../../landing/rebuild.js';
import { eventOf } from '../../model/events.js';
import { specSubject } from '../../model/journal.js';
import { statusOf } from '../../model/spec-record.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';
import { knownSpec } from './current.js';
import { PhaseView } from './phase-view.js';
import { stateSpan } from './status-table.js';

const POLL_MS = 100;

/** Shows a spec's phases from a place in the journal until it comes to rest. With no daemon, this process runs it. */
export async function follow(runtime: Runtime, id: string, from: number, options: CommonOptions): Promise<void> {
  const { home, store } = runtime;
  const { first: signal } = onSignals();
  const view = new PhaseView();
  let after = from;
  const showNews = (): void => {
    for (const entry of store.entries({ subject: specSubject(id), after })) {
      view.show(eventOf(entry), Date.parse(entry.at));
      after = entry.seq;
    }
    view.tick();
  };
  const daemonRuns = (): boolean => daemonStatus(home, store).running;
  const daemonHalted = (): boolean =>
    knownSpec(store, id).state !== 'running' && daemonStatus(home, store).paused !== null;
  const job = attemptJob(runtime, id);
  // The daemon tries a failed launch again without end.
  const launchFailed = (): boolean =>
    (store.last({ subject: job.subject, type: 'launch_delayed' })?.seq ?? 0) > from && !!knownSpec(store, id).launch;

  const timer = setInterval(showNews, POLL_MS);
  try {
    if (!daemonRuns()) await reapOrphans(runtime);
    if (awaitsRebuild(store)) {
      await recheckBranches(await openLanding(runtime, { signal }));
      settle(store);
    }
    const setback = await followJob(runtime, job, {
      signal,
      leave: daemonRuns,
      enough: () => daemonHalted() || launchFailed(),
    });
    if (setback?.cause === 'launch' || (setback?.cause === 'unfit' && !knownSpec(store, id).open))
      throw errorFor(setback);
    if (!daemonRuns() && !signal.aborted) await publishSpec(runtime, id, signal);
  } finally {
    clearInterval(timer);
    showNews();
    view.close();
  }

  const record = knownSpec(store, id);
  const passed = record.state === 'passed' || record.state === 'merged';
  if (options.json) printJson(statusOf(record));
  else
    print(
      `${id} is `,
      stateSpan(record.state),
      passed
        ? `: ${record.pull_request ?? record.branch} at ${record.commit?.slice(0, 12)}.`
        : `. ${record.reason ?? daemonStatus(home, store).paused ?? store.foundNeed(BRANCHES)?.detail ?? ''}`,
    );
  if (record.attempts > 0) note(`\`relay show ${id}\` tells the story.`);
  if (!passed) process.exitCode = 1;
}
