import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { SandboxConfig } from '../../model/config.js';
import type { SandboxFacts } from '../../model/formats.js';
import type { DriverPlace, FoundLayer, SandboxDriver, SandboxLabel } from '../sandbox.js';
import { describeProbe, explainFailure } from './diagnose.js';
import { Layers } from './layers.js';
import { type DisabledFeatures, factsOf, type Probed, probe } from './probe.js';
import { RootHelper } from './root-helper.js';
import { endRuns } from './run.js';
import { adoptSandbox, checkName, type LabelRecord, openSandbox, readLabel, removeSandbox } from './sandbox.js';
import { namesIn, State } from './state.js';

/** A folder has no label for a moment as it is opened, or for good if its opener died in that moment. */
const UNLABELLED_GRACE_MS = 60_000;

/** Touches nothing until it is first used. */
export async function openBwrapDriver(
  config: SandboxConfig,
  place: DriverPlace,
  disabled: DisabledFeatures = {},
): Promise<SandboxDriver> {
  const state = new State(join(place.stateDir, 'bwrap'), new RootHelper());
  const probeAfresh = (): Promise<Probed> =>
    probe(config, place, state, disabled).catch(async (error: unknown) => {
      throw await explainFailure(error);
    });
  const probed = untilItSucceeds(probeAfresh);

  const labels = async (): Promise<LabelRecord[]> => {
    const found: LabelRecord[] = [];
    for (const id of await namesIn(state.live)) {
      const label = await readLabel(state, id);
      const changedAt = label ? undefined : (await stat(join(state.live, id)).catch(() => undefined))?.mtimeMs;
      if (label) found.push(label);
      else if (changedAt && Date.now() - changedAt > UNLABELLED_GRACE_MS) await removeSandbox(state, id);
    }
    return found;
  };

  return {
    facts: untilItSucceeds<SandboxFacts>(async () => factsOf(await probed())),
    diagnose: () => describeProbe(probeAfresh),
    open: async (request) => openSandbox((await probed()).host, request),
    adopt: async (request) => adoptSandbox((await probed()).host, request),

    async findLayer(key): Promise<FoundLayer | undefined> {
      const { layers, overlay } = (await probed()).host;
      const found = await layers.find(checkName(key));
      if (found && found.stack.length > 1 && overlay === 'none') await state.discard(join(state.layers, key));
      else if (found) return { key, fingerprint: found.fingerprint };
      return undefined;
    },

    async reap(verdict): Promise<SandboxLabel[]> {
      const reaped: SandboxLabel[] = [];
      for (const { id, holder } of await labels()) {
        const action = verdict({ id, holder });
        // It may have been adopted or replaced since the list was read.
        if (action === 'leave' || (await readLabel(state, id))?.holder !== holder) continue;
        await (action === 'stop' ? endRuns(state, join(state.live, id)) : removeSandbox(state, id));
        reaped.push({ id, holder });
      }
      return reaped;
    },

    async collectLayers(maxBytes): Promise<number> {
      const inUse = async (): Promise<Set<string>> =>
        new Set((await labels()).flatMap(({ stack, copied }) => (copied ? [copied] : stack)));
      return new Layers(state).collect(maxBytes, inUse).finally(() => state.emptyTrash());
    },

    close: () => state.emptyTrash(),
  };
}

function untilItSucceeds<T>(work: () => Promise<T>): () => Promise<T> {
  let pending: Promise<T> | undefined;
  return () => {
    pending ??= work().catch((error: unknown) => {
      pending = undefined;
      throw error;
    });
    return pending;
  };
}
