import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';

const KEPT_MS = 30_000;

/**
 * Looks each name up once in a while. Through a proxy, npm 9 opens a connection for every package, and a name server
 * drops such bursts, at five seconds a time.
 */
export class Resolver {
  readonly #answers = new Map<string, Promise<LookupAddress[]>>();

  /** None, where the name does not resolve. That is not remembered. */
  addressesOf(host: string): Promise<LookupAddress[]> {
    const answer = this.#answers.get(host) ?? this.#lookUp(host);
    this.#answers.set(host, answer);
    return answer;
  }

  async #lookUp(host: string): Promise<LookupAddress[]> {
    const addresses = await lookup(host, { all: true }).catch((): LookupAddress[] => []);
    if (addresses.length > 0) setTimeout(() => this.#answers.delete(host), KEPT_MS).unref();
    else this.#answers.delete(host);
    return addresses;
  }
}
