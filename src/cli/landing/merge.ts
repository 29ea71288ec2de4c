import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { diffText } from '../../git/diff.js';
import type { Runtime } from '../../jobs/runtime.js';
import { withRuntime } from '../../jobs/runtime.js';
import { redactorFor } from '../../jobs/session.js';
import type { Asked } from '../../landing/asked.js';
import { askedFor, closeAsked } from '../../landing/asked.js';
import { Altered } from '../../landing/covered.js';
import { mergeSpecs } from '../../landing/merge.js';
import type { Refusal } from '../../model/errors.js';
import { explain, InputError, NotYet } from '../../model/errors.js';
import type { SpecRecord, SpecStatus } from '../../model/spec-record.js';
import { confirm } from '../confirm.js';
import { note, print, printJson, styled } from '../output.js';
import { renderPatch } from '../pager.js';
import { onSignals } from '../signals.js';
import { knownSpec } from '../work/current.js';
import type { WaitOptions } from './waiting.js';
import { deadlineOf, patiently } from './waiting.js';

export async function merge(ids: string[], options: WaitOptions & { all?: boolean }): Promise<void> {
  if ((ids.length === 0) !== (options.all === true))
    throw new InputError('Name the specs to merge, or give --all.', {
      fix: '`relay merge --all` merges all that has passed.',
    });
  const deadline = deadlineOf(options);
  await withRuntime(findHome(options.home), async (runtime) => {
    const { store } = runtime;
    const { first: signal } = onSignals();
    const landing = { signal, tell: note, askedAt: store.head().seq };
    await refreshInbox(runtime);
    // A merge that was interrupted may have left a rebuild under way.
    const isWanted = ({ state, seed }: SpecRecord): boolean => state === 'passed' || seed?.kind === 'rebuild';
    const records = options.all
      ? store.specs(['passed', 'queued', 'running']).filter(isWanted)
      : [...new Set(ids)].map((id) => knownSpec(store, id));
    if (records.some(({ open }) => open)) await reapOrphans(runtime);

    const refused = new Map<string, Refusal>();
    for (let asked = askedFor(store, records); asked.size > 0; asked = await askAgain(runtime, asked, refused)) {
      const left = new Map(asked);
      await patiently(deadline, signal, async () => {
        const now = await mergeSpecs(runtime, left, landing);
        for (const id of left.keys()) {
          const why = now.get(id);
          if (why) refused.set(id, why);
          else refused.delete(id);
          if (!(why instanceof NotYet)) left.delete(id);
        }
        const [waiting] = left.keys();
        if (waiting && Date.now() < deadline) throw refused.get(waiting);
      }).catch((error: unknown) => {
        if (!(error instanceof NotYet)) throw error;
      });
    }
    closeAsked(store, records);
    settle(store);
    report(
      records.map(({ id }) => store.status(id) as SpecStatus),
      refused,
      ids.length === 1,
      options,
    );
  });
}

/** Shows what a worker has altered. At a terminal, the owner may then ask for that too. */
async function askAgain({ repository, config }: Runtime, asked: Asked, refused: Map<string, Refusal>): Promise<Asked> {
  const again: Asked = new Map();
  for (const id of asked.keys()) {
    const why = refused.get(id);
    if (!(why instanceof Altered)) continue;
    note(styled('bold', `What a worker has altered in ${id}, beyond moving it to the new base:`));
    const patch = (await redactorFor(config))(String(await diffText(repository, why.seen, why.now.commit)));
    process.stderr.write(renderPatch(patch, process.stderr));
    if (await confirm(`Merge ${id} as it is now?`)) again.set(id, why.now);
  }
  return again;
}

function report(specs: SpecStatus[], refused: Map<string, Refusal>, single: boolean, { json }: WaitOptions): void {
  const [why] = refused.values();
  if (single && why) throw why;
  if (json)
    printJson(
      single ? specs[0] : { specs, refused: Object.fromEntries([...refused].map(([id, one]) => [id, explain(one)])) },
    );
  else if (specs.length === 0) print('Nothing has passed that is not merged.');
  else
    for (const { id, commit, reason } of specs)
      if (!refused.has(id)) print(`${id} at ${commit?.slice(0, 12)}: ${reason}`);
  for (const [id, one] of refused) note(styled('red', `${id} is not merged. `), explain(one));
  if (why) process.exitCode = 1;
}
