import type { Usage } from './formats.js';

export const NO_USAGE: Usage = { calls: 0, input_tokens: 0, output_tokens: 0, usd: 0, unpriced_tokens: 0 };

export function totalUsage(parts: Iterable<Usage>): Usage {
  const total = { ...NO_USAGE };
  for (const part of parts) {
    for (const [field, amount] of Object.entries(part) as [keyof Usage, number][])
      if (amount) total[field] = (total[field] ?? 0) + amount;
  }
  return total;
}

export function describeUsage(usage: Usage, decimals = 2): string {
  const tokens = (count: number): string => `${count.toLocaleString('en-US')} tokens`;
  const all = usage.input_tokens + usage.output_tokens;
  const priced = `$${usage.usd.toFixed(decimals)}${usage.estimated_usd ? ' (estimated)' : ''}, ${tokens(all - usage.unpriced_tokens)}`;
  const unpriced = `${tokens(usage.unpriced_tokens)} at an unknown price`;
  if (usage.unpriced_tokens === 0) return priced;
  return usage.unpriced_tokens < all ? `${priced}, and ${unpriced}` : unpriced;
}

/** The gateway asks before each model call, and reports after it. */
export interface Spending {
  /** Why no further call may be made, if that is so. */
  exhausted(): string | undefined;
  /** `answeredBy` is the provider's base URL, where the call was a good one. */
  record(usage: Usage, answeredBy?: string): void;
}
