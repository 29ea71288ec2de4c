import { findHome } from '../../config/home.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
import { settle } from '../../daemon/settle.js';
import { InputError } from '../../model/errors.js';
import type { SpecEvent } from '../../model/spec-events.js';
import { setPaused } from '../../store/pause.js';
import { openStore } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { catchUp, knownSpec } from './current.js';
import { stateSpan } from './status-table.js';

export async function cancel(id: string, options: CommonOptions): Promise<void> {
  await steer(id, { type: 'cancel_requested' }, options);
}

export async function dismiss(id: string, options: CommonOptions): Promise<void> {
  await steer(id, { type: 'dismissed' }, options);
}

export async function retry(id: string, options: CommonOptions & { fresh?: boolean }): Promise<void> {
  await steer(id, { type: 'retried', fresh: options.fresh }, options);
}

export async function answer(id: string, text: string, options: CommonOptions): Promise<void> {
  if (!text.trim())
    throw new InputError('The answer is empty.', { fix: `Give it in quotes: relay answer ${id} 'TEXT'` });
  await steer(id, { type: 'answered', answer: text }, options);
}

export function pause(options: CommonOptions): void {
  switchLaunching(true, 'Paused. Running attempts go on; nothing more starts or lands until `relay resume`.', options);
}

export function resume(options: CommonOptions): void {
  switchLaunching(false, 'Resumed.', options);
}

async function steer(id: string, event: SpecEvent, options: CommonOptions): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  await catchUp(home, store);
  knownSpec(store, id);
  if (store.apply(id, event)?.open?.cancelling) {
    const [{ awaitCancel }, { attemptJob }] = await Promise.all([
      import('./await-cancel.js'),
      import('../../attempt/job.js'),
    ]);
    await awaitCancel(home, (runtime) => attemptJob(runtime, id));
    // The attempt may have been at an older text than the inbox has now.
    if (event.type === 'dismissed') store.apply(id, event);
  }
  settle(store);
  const record = knownSpec(store, id);
  if (options.json) printJson(store.status(record.id));
  else print(`${id} is `, stateSpan(record.state), record.open?.cancelling ? ', and is being cancelled.' : '.');
  if (record.state === 'queued' && !daemonStatus(home, store).running)
    note('No daemon is running. `relay daemon` starts one.');
}

function switchLaunching(paused: boolean, message: string, options: CommonOptions): void {
  setPaused(openStore(findHome(options.home).database), paused);
  if (options.json) printJson({ paused });
  else print(message);
}
