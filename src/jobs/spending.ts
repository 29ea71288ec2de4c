import type { Limits } from '../model/config.js';
import type { Usage } from '../model/formats.js';
import type { Stop } from '../model/setback.js';
import { NO_USAGE, type Spending, totalUsage } from '../model/usage.js';
import { noteGoodCall } from '../store/provider-waits.js';
import type { Store } from '../store/store.js';
import type { JobContext } from './job.js';
import type { Runtime } from './runtime.js';

const DAY_MS = 24 * 60 * 60 * 1000;
/** Providers bill a cache read at about this part of other input, and most of a conversation is cache reads. */
const CACHE_READ_WEIGHT = 0.1;

/** Where one job keeps what it has spent. */
export interface Account {
  spent(): Usage;
  /** Journals the usage. */
  charge(usage: Usage): void;
}

/** Holds an account to `limits.usd` and `limits.tokens`, and the whole home to the daily cap. */
export function spendingOn(
  { store, config }: Runtime,
  context: Pick<JobContext, 'dailyCap'>,
  account: Account,
): Spending {
  return {
    exhausted: () => overBudget(account.spent(), config.limits) ?? context.dailyCap()?.reason,
    record: (usage, answeredBy) =>
      store.transaction(() => {
        account.charge(usage);
        if (answeredBy) noteGoodCall(store, answeredBy);
        store.setMark(todayMark(), JSON.stringify(totalUsage([spentToday(store), usage])));
      }),
  };
}

/** For `doctor`, which is no job: it adds to `tally` and to the day's total, and journals nothing. `caps` replace relay.yaml's. */
export function spendingOutsideJob(runtime: Runtime, tally: { usage: Usage }, caps: Partial<Limits> = {}): Spending {
  const { store, config } = runtime;
  const charge = (usage: Usage): void => {
    tally.usage = totalUsage([tally.usage, usage]);
  };
  return spendingOn(
    { ...runtime, config: { ...config, limits: { ...config.limits, ...caps } } },
    { dailyCap: () => dailyCap(store, config.limits) },
    { spent: () => tally.usage, charge },
  );
}

/** Work that meets the daily cap waits for the next day, in UTC. */
export function dailyCap(store: Store, { dailyUsd }: Limits): Stop | undefined {
  if (dailyUsd === undefined || spentToday(store).usd < dailyUsd) return undefined;
  const notBefore = (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;
  return { cause: 'daily_cap', reason: `Today's cap of $${dailyUsd} (limits.daily_usd) is spent.`, notBefore };
}

export function overBudget(spent: Usage, { usd, tokens }: Limits): string | undefined {
  if (spent.usd >= usd)
    return `$${spent.usd.toFixed(2)} is spent${spent.estimated_usd ? ', by an estimate' : ''}, and limits.usd is ${usd}.`;
  const counted = Math.round(spent.unpriced_tokens - (1 - CACHE_READ_WEIGHT) * (spent.unpriced_cache_read_tokens ?? 0));
  if (counted < tokens) return undefined;
  return `${counted} tokens of a model with no known price are spent, and limits.tokens is ${tokens}.`;
}

function spentToday(store: Store): Usage {
  const stored = store.mark(todayMark());
  return stored ? JSON.parse(stored) : NO_USAGE;
}

function todayMark(): string {
  return `spent:${new Date().toISOString().slice(0, 10)}`;
}
