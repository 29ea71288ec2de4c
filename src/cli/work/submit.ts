import { submitWork } from '../../attempt/submit.js';
import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { branchOf } from '../../delivery/branch.js';
import { ownerTip } from '../../git/branches.js';
import type { Runtime } from '../../jobs/runtime.js';
import { withRuntime } from '../../jobs/runtime.js';
import { InputError } from '../../model/errors.js';
import type { SpecRecord } from '../../model/spec-record.js';
import { inThisWorktree } from '../../threads/checkout.js';
import type { CommonOptions } from '../command.js';
import { knownSpec } from './current.js';
import { follow } from './follow.js';

interface SubmitOptions extends CommonOptions {
  commit?: string;
  authorVendor?: string;
  authorModel?: string;
}

export async function submit(id: string, options: SubmitOptions): Promise<void> {
  await withRuntime(findHome(options.home), async (runtime) => {
    const { store } = runtime;
    await refreshInbox(runtime);
    settle(store);
    const from = store.head().seq;
    const record = knownSpec(store, id);
    const { commit } = options;
    const work = await (commit === undefined
      ? branchWorkedOn(runtime, record)
      : inThisWorktree(runtime.repository, commit));
    await submitWork(runtime, record, work, {
      vendor: options.authorVendor,
      model: options.authorModel,
    });
    await follow(runtime, id, from, options);
  });
}

async function branchWorkedOn({ repository }: Runtime, { id, delivered }: SpecRecord): Promise<string> {
  const [own, taken] = await Promise.all([ownerTip(repository, branchOf(id)), ownerTip(repository, id)]);
  const branches = [...(own && !delivered.includes(own) ? [branchOf(id)] : []), ...(taken ? [id] : [])];
  if (branches.length === 1) return `refs/heads/${branches[0]}`;
  const cause =
    branches.length > 1
      ? `Both ${branches.join(' and ')} hold work.`
      : `Neither ${branchOf(id)} nor a branch ${id} holds work of yours.`;
  throw new InputError(cause, { fix: 'Name the work with --commit.' });
}
