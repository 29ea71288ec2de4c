import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { specText } from '../config/typed/write.js';
import { writeDurably } from '../host/files.js';
import type { Runtime } from '../jobs/runtime.js';
import type { Spec } from '../model/formats.js';
import { type Draft, type Plan, type Proposal, slicesOf } from '../model/plan.js';
import { BRIEF_FILE, briefText } from './brief.js';
import { isCancelled, record } from './journal.js';
import { dropSlices, holdSlices } from './program.js';

/** Freezes the proposal, and writes its slices outside the inbox. One that is approved and unchanged is not written again. */
export async function writeDrafts({ home, store }: Runtime, plan: Plan): Promise<void> {
  const proposal = plan.proposal as Proposal;
  const folder = join(home.dir, 'drafts', plan.draftings > 0 ? `${plan.id}.${plan.draftings + 1}` : plan.id);
  const before = slicesOf(plan.frozen).map(({ spec }) => spec);
  const specs = slicesOf(proposal).map(({ spec }) => spec);
  const isNew = (spec: Spec): boolean => !before.some((old) => isDeepStrictEqual(old, spec));

  await mkdir(folder, { recursive: true });
  await writeDurably(join(folder, BRIEF_FILE), briefText(proposal));
  const drafts: Draft[] = [];
  for (const spec of specs.filter(isNew)) {
    const file = join(folder, `${spec.id}.yaml`);
    await writeDurably(file, specText(spec));
    drafts.push({ id: spec.id, file, stale: store.spec(spec.id)?.inbox.sha256 ?? null });
  }
  store.transaction(() => {
    if (isCancelled(store, plan.id)) return;
    dropSlices(
      store,
      before.map(({ id }) => id).filter((id) => !specs.some((spec) => spec.id === id)),
    );
    holdSlices(store, record(store, plan.id, { type: 'plan_drafted', folder, drafts }));
  });
}
