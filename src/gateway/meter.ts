import { createParser } from 'eventsource-parser';
import type { Price } from '../model/config.js';
import type { Usage } from '../model/formats.js';
import { type ModelApi, objectsIn, type Reading, type Tokens } from './apis/api.js';

const BYTES_PER_TOKEN = 4;
/** Each event of a stream is mostly envelope, and carries a token or a few. */
const STREAMED_BYTES_PER_TOKEN = 32;
const MAX_PLAIN_BYTES = 16 * 1024 * 1024;

/** Reads the usage out of one reply as it passes, streamed or not. */
export class Meter {
  whole = false;
  failure: Reading['failure'];
  readonly #reported: Partial<Tokens> = {};
  readonly #decoder = new TextDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#read(data) });
  #plain = '';
  #replyBytes = 0;

  constructor(
    private readonly api: ModelApi,
    private readonly streamed: boolean,
    private readonly requestBytes: number,
  ) {}

  feed(chunk: Uint8Array): void {
    this.#replyBytes += chunk.length;
    const text = this.#decoder.decode(chunk, { stream: true });
    if (this.streamed) this.#events.feed(text);
    else if (this.#replyBytes <= MAX_PLAIN_BYTES) this.#plain += text;
  }

  /** What the provider did not get to report is estimated from sizes, so that hanging up saves an agent nothing. */
  finish(): Tokens {
    if (this.streamed) this.#events.feed('\n\n');
    else this.#read(this.#plain);
    const { input, cachedInput = 0, cacheWrite = 0, output } = this.#reported;
    const estimate = Math.ceil(this.#replyBytes / (this.streamed ? STREAMED_BYTES_PER_TOKEN : BYTES_PER_TOKEN));
    return {
      input: input ?? (this.failure ? 0 : Math.ceil(this.requestBytes / BYTES_PER_TOKEN)),
      cachedInput,
      cacheWrite,
      output: this.whole || this.failure ? (output ?? (this.whole ? estimate : 0)) : Math.max(output ?? 0, estimate),
    };
  }

  #read(json: string): void {
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch {
      return;
    }
    for (const { tokens = {}, last = false, failure } of objectsIn(value).map(this.api.read)) {
      Object.assign(this.#reported, Object.fromEntries(Object.entries(tokens).filter(([, n]) => n !== undefined)));
      this.whole ||= last;
      this.failure ??= failure;
    }
  }
}

/** By the model's name, by that name without its date, or by the configured alias that is a word of it. */
export function priceOf(prices: Record<string, Price>, model: string, alias?: string): Price | undefined {
  const names = [model, model.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, '')];
  if (alias && model.split('-').includes(alias)) names.push(alias);
  const name = names.find((candidate) => Object.hasOwn(prices, candidate));
  return name === undefined ? undefined : prices[name];
}

export function usageOf({ input, cachedInput, cacheWrite, output }: Tokens, price: Price | undefined): Usage {
  const allInput = input + cachedInput + cacheWrite;
  const perMillion = price
    ? input * price.input +
      cachedInput * (price.cachedInput ?? price.input) +
      cacheWrite * (price.cacheWrite ?? price.input) +
      output * price.output
    : 0;
  return {
    calls: 1,
    input_tokens: allInput,
    output_tokens: output,
    usd: perMillion / 1e6,
    unpriced_tokens: price ? 0 : allInput + output,
  };
}
