import type { Limits } from '../model/config.js';
import type { Usage } from '../model/formats.js';
import type { Stop } from '../model/setback.js';
import { type Spending, totalUsage } from '../model/usage.js';
import { addToToday, shareToday, spentToday, today } from '../store/daily-spending.js';
import { noteGoodCall } from '../store/provider-waits.js';
import { SharedLimits } from '../store/shared-limits.js';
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
  { home, store, config }: Runtime,
  context: Pick<JobContext, 'dailyCap'>,
  account: Account,
): Spending {
  return {
    exhausted: () => overBudget(account.spent(), config.limits) ?? context.dailyCap()?.reason,
    record(usage, answeredBy): void {
      store.transaction(() => {
        account.charge(usage);
        if (answeredBy) noteGoodCall(store, answeredBy);
        addToToday(store, usage);
      });
      shareToday(home, store);
    },
  };
}

/** For `doctor`, which is no job: it adds to `tally` and to the day's total, and journals nothing. `caps` replace relay.yaml's. */
export function spendingOutsideJob(runtime: Runtime, tally: { usage: Usage }, caps: Partial<Limits> = {}): Spending {
  const { config } = runtime;
  const charge = (usage: Usage): void => {
    tally.usage = totalUsage([tally.usage, usage]);
  };
  return spendingOn(
    { ...runtime, config: { ...config, limits: { ...config.limits, ...caps } } },
    { dailyCap: () => dailyCap(runtime) },
    { spent: () => tally.usage, charge },
  );
}

/** Work that meets the daily cap waits for the next day, in UTC. */
export function dailyCap({ home, store, config }: Pick<Runtime, 'home' | 'store' | 'config'>): Stop | undefined {
  const shared = SharedLimits.on(home);
  const [own, ofAll] = [config.limits.dailyUsd, shared?.totals.dailyUsd];
  const cap =
    (own !== undefined && spentToday(store).usd >= own && `$${own} (limits.daily_usd)`) ||
    (ofAll !== undefined &&
      shared &&
      shared.spent(today()) >= ofAll &&
      `$${ofAll} for all homes (relay watchdog --all --daily-usd)`);
  if (!cap) return undefined;
  const notBefore = (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;
  return { cause: 'daily_cap', reason: `Today's cap of ${cap} is spent.`, notBefore };
}

export function overBudget(spent: Usage, { usd, tokens }: Limits): string | undefined {
  if (spent.usd >= usd)
    return `$${spent.usd.toFixed(2)} is spent${spent.estimated_usd ? ', by an estimate' : ''}, and limits.usd is ${usd}.`;
  const counted = Math.round(spent.unpriced_tokens - (1 - CACHE_READ_WEIGHT) * (spent.unpriced_cache_read_tokens ?? 0));
  if (counted < tokens) return undefined;
  return `${counted} tokens of a model with no known price are spent, and limits.tokens is ${tokens}.`;
}
