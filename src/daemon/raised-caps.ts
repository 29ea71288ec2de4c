import type { Runtime } from '../jobs/runtime.js';
import { overBudget } from '../jobs/spending.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';

/** Lets each spec that met its cap go on from its work, once relay.yaml allows it more. */
export function reopenUnderRaisedCaps({ store, config }: Pick<Runtime, 'store' | 'config'>): void {
  const mayGoOn = ({ id, state, budget, inbox }: SpecRecord): boolean =>
    state === 'failed' &&
    inbox.status === 'admitted' &&
    !overBudget(budget.spent, config.limits) &&
    store.last({ subject: specSubject(id), type: 'attempt_finished' })?.data.outcome === 'over_budget';
  for (const { id } of store.specs(['failed']).filter(mayGoOn)) {
    // Another process may have reopened it meanwhile.
    store.transaction(() => mayGoOn(store.spec(id) as SpecRecord) && store.apply(id, { type: 'cap_raised' }));
  }
}
