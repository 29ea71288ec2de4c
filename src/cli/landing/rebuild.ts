import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { withRuntime } from '../../jobs/runtime.js';
import { askedFor, closeAsked } from '../../landing/asked.js';
import { openLanding } from '../../landing/context.js';
import { mergeSpecs } from '../../landing/merge.js';
import { rebuild } from '../../landing/rebuild.js';
import { explain, NotYet } from '../../model/errors.js';
import { statusOf } from '../../model/spec-record.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';
import { knownSpec } from '../work/current.js';
import { stateSpan } from '../work/status-table.js';

export async function rebuildCommand({ home, json }: CommonOptions): Promise<void> {
  await withRuntime(findHome(home), async (runtime) => {
    const { store, config } = runtime;
    const options = { signal: onSignals().first, tell: note, askedAt: store.head().seq };
    await refreshInbox(runtime);
    const rebuilt = await rebuild(await openLanding(runtime, options));
    for (const id of rebuilt?.again ?? []) {
      // It may depend on the one that was just merged.
      settle(store);
      const records = [knownSpec(store, id)];
      const refused = await mergeSpecs(runtime, askedFor(store, records), options);
      closeAsked(store, records);
      for (const why of refused.values()) {
        note(`${id} is not merged again yet. ${explain(why)}`);
        if (!(why instanceof NotYet)) process.exitCode = 1;
      }
    }
    settle(store);
    const specs = [...(rebuilt?.again ?? []), ...(rebuilt?.dropped ?? [])].map((id) => statusOf(knownSpec(store, id)));
    if (json) return printJson({ rebuilt: rebuilt !== undefined, specs });
    print(
      rebuilt
        ? `Relay goes on from the new history of ${config.main} and ${config.integration}.`
        : 'No branch has dropped anything.',
    );
    for (const { id, state, reason } of specs) print(`  ${id} is `, stateSpan(state), `. ${reason ?? ''}`);
  });
}
