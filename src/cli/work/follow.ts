import { setTimeout as sleep } from 'node:timers/promises';
import { runToRest } from '../../attempt/run-spec.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
import { reapOrphans } from '../../daemon/sweep.js';
import type { Runtime } from '../../jobs/runtime.js';
import { publishSpec } from '../../landing/merge.js';
import { specSubject } from '../../model/journal.js';
import type { SpecEvent } from '../../model/spec-events.js';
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
    for (const { seq, at, type, data } of store.entries<object>({ subject: specSubject(id), after })) {
      view.show({ type, ...data } as SpecEvent, Date.parse(at));
      after = seq;
    }
    view.tick();
  };
  const moving = (): boolean => {
    const { state } = knownSpec(store, id);
    return !signal.aborted && (state === 'running' || (state === 'queued' && !daemonStatus(home, store).paused));
  };

  const timer = setInterval(showNews, POLL_MS);
  try {
    while (moving() && daemonStatus(home, store).running) await sleep(POLL_MS);
    if (moving()) {
      await reapOrphans(runtime);
      await runToRest(runtime, id, signal);
      await publishSpec(runtime, id, signal);
    }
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
        : `. ${record.reason ?? daemonStatus(home, store).paused ?? ''}`,
    );
  if (record.attempts > 0) note(`\`relay show ${id}\` tells the story.`);
  if (!passed) process.exitCode = 1;
}
