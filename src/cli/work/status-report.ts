import type { Home } from '../../config/home.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
import type { Need } from '../../model/need.js';
import type { Store } from '../../store/store.js';
import { summarySince } from '../../store/summary.js';
import type { Span } from '../output.js';

/** One look at a home, or at all of them. */
export interface Report {
  /** Changes with whatever is shown. */
  version(): unknown;
  json(): string;
  lines(): Promise<Span[][]>;
}

/** A home's keys in `status --json`. They are text, since SQLite joins the specs without parsing them. */
export function statusFields(home: Home, store: Store, needs: Need[], from?: Date): string {
  const shown = needs.map(({ notice: _notice, ...need }) => need);
  const since = from ? `"since":${JSON.stringify(summarySince(store, from))},` : '';
  return `${since}"daemon":${JSON.stringify(daemonStatus(home, store))},"needs":${JSON.stringify(shown)},"specs":${store.statusJson()}`;
}
