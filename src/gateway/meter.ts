import { createParser } from 'eventsource-parser';
import { stated } from '../model/stated.js';
import { type Bill, type Endpoint, NO_TOKENS, objectsIn, type Reading, type Tokens } from './apis/api.js';

const BYTES_PER_TOKEN = 4;
/** Each event of a stream is mostly envelope, and carries a token or a few. */
const STREAMED_BYTES_PER_TOKEN = 32;
/** Less than in a real conversation, of which about 97% is read from the cache. */
const CACHED_SHARE = 0.9;
const MAX_PLAIN_BYTES = 16 * 1024 * 1024;

/** Reads the usage out of one reply as it passes, streamed or not. */
export class Meter {
  whole = false;
  failure: Reading['failure'];
  readonly #reported: Partial<Tokens> = {};
  readonly #terms: Omit<Bill, 'tokens'> = {};
  readonly #decoder = new TextDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#read(data) });
  #plain = '';
  #replyBytes = 0;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly streamed: boolean,
    private readonly requestBytes: number,
  ) {}

  feed(chunk: Uint8Array): void {
    this.#replyBytes += chunk.length;
    const text = this.#decoder.decode(chunk, { stream: true });
    if (this.streamed) this.#events.feed(text);
    else if (this.#replyBytes <= MAX_PLAIN_BYTES) this.#plain += text;
  }

  /**
   * What the provider did not get to report is estimated from sizes, so that hanging up saves an agent nothing. Where the
   * reply failed at the provider's end, no input is assumed: an outage must not use up a budget.
   */
  finish(agentHungUp: boolean): Bill {
    if (this.streamed) this.#events.feed('\n\n');
    else this.#read(this.#plain);
    const { input, output } = this.#reported;
    const tokens = { ...NO_TOKENS, ...this.#reported };
    if (this.failure || (this.whole && input !== undefined && output !== undefined)) return { ...this.#terms, tokens };

    const written = Math.ceil(this.#replyBytes / (this.streamed ? STREAMED_BYTES_PER_TOKEN : BYTES_PER_TOKEN));
    tokens.output = this.whole ? (output ?? written) : Math.max(tokens.output, written);
    if (input === undefined && (this.whole || agentHungUp)) {
      const read = Math.ceil(this.requestBytes / BYTES_PER_TOKEN);
      tokens.cachedInput = Math.floor(read * CACHED_SHARE);
      tokens.input = read - tokens.cachedInput;
    }
    return { ...this.#terms, tokens, estimated: true };
  }

  #read(json: string): void {
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch {
      return;
    }
    for (const { tokens = {}, last = false, failure, ...terms } of objectsIn(value).map(this.endpoint.read)) {
      Object.assign(this.#reported, stated(tokens));
      Object.assign(this.#terms, terms);
      this.whole ||= last;
      this.failure ??= failure;
    }
  }
}
