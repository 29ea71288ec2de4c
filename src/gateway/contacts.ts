import type { HostContact } from '../model/formats.js';
import type { Destination } from './allow-list.js';

const MAX_REFUSED = 100;
const MAX_ALLOWED = 1000;

/** The hosts that a sandbox asked for. Past a bound, further ones are counted together under `*`. */
export class Contacts {
  readonly #allowed = new Map<string, HostContact>();
  readonly #refused = new Map<string, HostContact>();

  note({ host, port }: Destination, refusal?: string): void {
    const [seen, most] = refusal ? [this.#refused, MAX_REFUSED] : [this.#allowed, MAX_ALLOWED];
    const named = seen.size < most || seen.has(`${host} ${port}`);
    const place = named ? { host, port, ...(refusal && { refusal }) } : { host: '*', port: 0 };
    const key = `${place.host} ${place.port}`;
    const contact = seen.get(key) ?? { ...place, allowed: !refusal, requests: 0 };
    seen.set(key, { ...contact, requests: contact.requests + 1 });
  }

  list(): HostContact[] {
    return [...this.#allowed.values(), ...this.#refused.values()];
  }
}
