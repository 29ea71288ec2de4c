import { calcPrice, type PriceCalculation, type Usage as TableUsage } from '@pydantic/genai-prices';
import type { Price } from '../model/config.js';
import type { Usage } from '../model/formats.js';
import { totalUsage } from '../model/usage.js';
import { type Bill, NO_TOKENS, type Tokens } from './apis/api.js';
import { type Listing, listingOf } from './price-table.js';

export interface PriceSource {
  /** The owner's, which win. */
  prices: Record<string, Price>;
  /** The model as relay.yaml names it, which may be a short name such as `sonnet`. */
  alias?: string;
  /** Undefined for a subscription, which is not billed by the token. */
  baseUrl?: string;
}

/** Turns one agent's bills into dollars. */
export class Prices {
  /** Finding a model's nearest relative prices its whole family, which is too slow to do for each call. */
  readonly #listings = new Map<string, Listing | undefined>();

  constructor(private readonly source: PriceSource) {}

  usageOf(model: string, { tokens, passes = [], tier, usd: billed, estimated }: Bill): Usage {
    const own = this.ownPrice(model);
    if (!this.#listings.has(model)) this.#listings.set(model, listingOf(model, this.source.baseUrl));
    const listing = this.#listings.get(model);
    const listed = this.source.baseUrl ? listing : undefined;
    const parts = [tokens, ...passes].map((part): Usage => {
      const [input_tokens, output_tokens] = [part.input + part.cachedInput + part.cacheWrite, part.output];
      const counts = { calls: 0, input_tokens, output_tokens, cache_read_tokens: part.cachedInput };
      const byTable = billed === undefined && listed ? atListPrice(part, listed, tier) : 0;
      const usd = own ? atOwnPrice(part, own, listing) : part === tokens ? (billed ?? byTable) : byTable;
      // No cap in dollars would ever stop a model that is free.
      if (!own && !usd && !billed)
        return {
          ...counts,
          usd,
          unpriced_tokens: input_tokens + output_tokens,
          unpriced_cache_read_tokens: part.cachedInput,
        };
      const isEstimate = estimated || (!own && byTable > 0 && listed?.estimate);
      return { ...counts, usd, unpriced_tokens: 0, estimated_usd: isEstimate ? usd : 0 };
    });
    return { ...totalUsage(parts), calls: 1 };
  }

  /** By the model's name, by that name without its date, or by the configured alias that is a word of it. */
  ownPrice(model: string): Price | undefined {
    const { prices, alias } = this.source;
    const names = [model, model.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, '')];
    if (alias && model.split('-').includes(alias)) names.push(alias);
    const name = names.find((candidate) => Object.hasOwn(prices, candidate));
    return name === undefined ? undefined : prices[name];
  }
}

function atListPrice(tokens: Tokens, { provider, model }: Listing, tier?: string): number {
  const usage: TableUsage = {
    input_tokens: tokens.input + tokens.cachedInput + tokens.cacheWrite,
    cache_read_tokens: tokens.cachedInput,
    cache_write_tokens: tokens.cacheWrite,
    cache_write_1h_tokens: Math.min(tokens.cacheWriteHour ?? 0, tokens.cacheWrite),
    output_tokens: tokens.output,
  };
  const only = { ...provider, models: [{ ...model, match: { equals: 'listed' } }] };
  const options = { provider: only, ...(tier && { priceContext: { service_tier: tier } }) };
  return (calcPrice(usage, 'listed', options) as PriceCalculation).total_price;
}

/** A cache rate that the owner leaves out stands to their `input` as it does in the table. */
function atOwnPrice(tokens: Tokens, price: Price, listing: Listing | undefined): number {
  const { input, cachedInput, cacheWrite, cacheWriteHour = 0, output } = tokens;
  const asInput = (cached: Partial<Tokens>, count: number): number => {
    const plain = listing ? atListPrice({ ...NO_TOKENS, input: count }, listing) : 0;
    return listing && plain > 0 ? (count * atListPrice({ ...NO_TOKENS, ...cached }, listing)) / plain : count;
  };
  const reads =
    price.cachedInput === undefined
      ? asInput({ cachedInput }, cachedInput) * price.input
      : cachedInput * price.cachedInput;
  const writes =
    price.cacheWrite === undefined
      ? asInput({ cacheWrite, cacheWriteHour }, cacheWrite) * price.input
      : cacheWrite * price.cacheWrite;
  return (input * price.input + reads + writes + output * price.output) / 1e6;
}
