import { currentBase } from '../delivery/base.js';
import type { Runtime } from '../jobs/runtime.js';
import { InputError } from '../model/errors.js';
import type { Plan } from '../model/plan.js';
import { slugOf } from '../model/text.js';
import { planIds, record } from './journal.js';

export const MAX_REQUEST_BYTES = 200_000;

export async function requestPlan(runtime: Runtime, request: string): Promise<Plan> {
  const { store } = runtime;
  if (!request.trim() || Buffer.byteLength(request) > MAX_REQUEST_BYTES)
    throw new InputError(`A request needs from 1 to ${MAX_REQUEST_BYTES} bytes of text.`, {
      fix: "For example: relay plan 'Add a --json flag'",
    });
  const { commit: base } = await currentBase(runtime);
  const stem = slugOf(request, 'plan');
  return store.transaction(() => {
    const taken = new Set(planIds(store));
    let id = stem;
    for (let number = 2; taken.has(id); number += 1) id = `${stem}-${number}`;
    return record(store, id, { type: 'plan_requested', request, base });
  });
}
