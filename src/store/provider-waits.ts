import { WAITS_FOR_PROVIDER } from '../model/setback.js';
import type { Store } from './store.js';

const MARK = 'provider-waits';

/** An attempt that waits for a provider, from which no job has had a good call since. */
export interface ProviderWait {
  /** Its base URL. */
  provider: string;
  spec: string;
  attempt: number;
  /** Of the first failure. */
  reason: string;
  since: number;
  /** The next try. */
  until: number;
}

/** One for each provider at most. A wait is over once its attempt has finished a step, or has ended. */
export function providerWaits(store: Store): ProviderWait[] {
  return stored(store).filter(({ spec, attempt }) => {
    const record = store.spec(spec);
    return record?.open?.attempt === attempt && WAITS_FOR_PROVIDER.some((cause) => record.budget.suspensions[cause]);
  });
}

export function noteWait(store: Store, wait: Omit<ProviderWait, 'since'>): void {
  const waits = providerWaits(store);
  const earlier = waits.find(({ provider }) => provider === wait.provider);
  const noted = { since: Date.now(), ...wait, ...earlier, until: wait.until };
  store.setMark(MARK, JSON.stringify([...waits.filter((one) => one !== earlier), noted]));
}

export function noteGoodCall(store: Store, provider: string): void {
  store.setMark(MARK, JSON.stringify(stored(store).filter((wait) => wait.provider !== provider)));
}

function stored(store: Store): ProviderWait[] {
  return JSON.parse(store.mark(MARK) ?? '[]');
}
