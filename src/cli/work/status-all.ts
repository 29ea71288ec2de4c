import { allHomes, type NamedHome } from '../../config/all-homes.js';
import { daemonStatus, daemonView } from '../../daemon/heartbeat.js';
import { explain } from '../../model/errors.js';
import { headingOf, inHome, type Need } from '../../model/need.js';
import { needsOf } from '../../needs/needs.js';
import { today } from '../../store/daily-spending.js';
import { SharedLimits } from '../../store/shared-limits.js';
import { openStore, type Store } from '../../store/store.js';
import { note, type Span, styled } from '../output.js';
import { catchUp } from './current.js';
import { type Report, statusFields } from './status-report.js';
import { summaryLines } from './status-summary.js';
import { needLines, specLines } from './status-table.js';

interface Seen {
  home: NamedHome;
  /** Absent where the journal cannot be opened. */
  store?: Store;
  needs: Need[];
}

const stores = new Map<string, Store>();

/** All homes together, the needs of all first. Only the current one lists every finished spec. */
export async function reportAll(flag: string | undefined, from: Date | undefined): Promise<Report> {
  const seen: Seen[] = [];
  for (const home of await allHomes(flag, note)) seen.push(await look(home));
  const shared = seen.map(({ home }) => SharedLimits.on(home)).find(Boolean);
  const limits = shared && { ...shared.totals, spent: shared.spent(today()) };
  const fieldsOf = ({ home, store, needs }: Seen): string =>
    store ? statusFields(home, store, needs, from) : `"daemon":null,"needs":${JSON.stringify(needs)},"specs":[]`;

  return {
    version: () => [
      limits,
      seen.map(({ home, store, needs }) => [
        needs,
        store && [store.head().seq, daemonStatus(home, store), store.leases.held()],
      ]),
    ],
    json(): string {
      const current = seen.find(({ home }) => home.current);
      const homes = seen.map(
        (one) => `{"name":${JSON.stringify(one.home.name)},"home":${JSON.stringify(one.home.dir)},${fieldsOf(one)}}`,
      );
      const totals = limits
        ? { concurrency: limits.concurrency, daily_usd: limits.dailyUsd ?? null, spent_usd: limits.spent }
        : null;
      return `{${current ? `${fieldsOf(current)},` : ''}"limits":${JSON.stringify(totals)},"homes":[${homes.join(',')}]}`;
    },
    async lines(): Promise<Span[][]> {
      const named = seen.length > 1 || !seen[0]?.home.current;
      const needs = seen.flatMap(({ home, needs: own }) =>
        own.map((need) => ({
          ...(home.current ? need : inHome(need, home.dir)),
          heading: `${named ? `${home.name}: ` : ''}${headingOf(need)}`,
        })),
      );
      const tables = seen.flatMap(({ home, store }): Span[][] => {
        const table = !store
          ? []
          : from
            ? summaryLines(store, from)
            : specLines(store, daemonStatus(home, store), home.current, !home.current);
        return named ? [[styled('bold', home.name), styled('dim', `  ${home.dir}`)], ...table, []] : table;
      });
      const cap = limits?.dailyUsd === undefined ? '' : ` of $${limits.dailyUsd}`;
      const totals =
        limits &&
        `All together: ${limits.concurrency} at once at most, and $${limits.spent.toFixed(2)}${cap} spent today.`;
      return [...needLines(needs, true), ...tables, ...(totals ? [[totals]] : [])];
    },
  };
}

/** One home's trouble hides no other. */
async function look(home: NamedHome): Promise<Seen> {
  try {
    const store = stores.get(home.dir) ?? openStore(home.database);
    stores.set(home.dir, store);
    await catchUp(home, store);
    return { home, store, needs: needsOf(home, store, daemonView(home, store)) };
  } catch (error) {
    return { home, needs: [{ subject: 'daemon', code: 'unfit', detail: explain(error), commands: [] }] };
  }
}
