import ipaddr from 'ipaddr.js';

export interface Destination {
  /** Lower case, with no brackets and no final dot. */
  host: string;
  port: number;
}

interface Entry {
  host: string;
  port?: number;
}

/** Transparent proxies answer for outside names from the reserved ranges. */
const PRIVATE_RANGES = ['private', 'uniqueLocal', 'carrierGradeNat', 'reserved'];

export function destinationOf(url: URL): Destination {
  return { host: bareHost(url.hostname), port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)) };
}

export function authorityOf({ host, port }: Destination): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/** The `allow_hosts` entry for a destination. */
export function entryFor(destination: Destination): string {
  const usualPort = destination.port === 443 || destination.port === 80;
  return usualPort && !isLoopback(destination.host) ? destination.host : authorityOf(destination);
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback');
}

/** Decides on `allow_hosts`: names, `*.suffix`, `*`, addresses and CIDR ranges, each with an optional port. */
export class AllowList {
  readonly #entries: Entry[];

  /**
   * `ownRegistry` tells whether the owner's package managers are themselves set to use a host. `modelServers` are never
   * advised, since calls that go straight to one are not metered.
   */
  constructor(
    entries: readonly string[],
    private readonly ownRegistry: (host: string) => boolean = () => false,
    private readonly modelServers: readonly Destination[] = [],
  ) {
    this.#entries = entries.map(parseEntry);
  }

  /** Decided before any lookup, since a DNS query is itself a way out. */
  refuseName(destination: Destination): string | undefined {
    const { host, port } = destination;
    if (this.#on(port).some((entry) => coversName(entry, host) || coversAddress(entry, host))) return undefined;
    return `${authorityOf(destination)} is not an allowed host. ${this.#howToAllow(destination)}`;
  }

  /** Decided for each address that an allowed name resolves to. */
  refuseAddress(destination: Destination, address: string): string | undefined {
    const { host, port } = destination;
    const range = ipaddr.process(address).range();
    const entries = this.#on(port);
    if (range === 'unicast' || entries.some((entry) => coversAddress(entry, address))) return undefined;
    // Whoever controls DNS decides where a wildcard leads. A name in full may be on the owner's network,
    // but not on this machine.
    const nearby = PRIVATE_RANGES.includes(range) || (host === 'localhost' && range === 'loopback');
    if (entries.includes(host) && (nearby || this.ownRegistry(host))) return undefined;
    const kind = range === 'linkLocal' ? 'link-local' : range === 'loopback' ? range : 'private';
    const what = host === address ? `${host} is` : `${host} resolves to ${address},`;
    return `${what} a ${kind} address. ${this.#howToAllow(destination, { host: address, port })}`;
  }

  /** Whether an entry, on any port, is this very name or covers this address. */
  lists(host: string): boolean {
    return this.#entries.some((entry) => entry.host === host || coversAddress(entry.host, host));
  }

  #on(port: number): string[] {
    return this.#entries.filter((entry) => (entry.port ?? port) === port).map(({ host }) => host);
  }

  #howToAllow(asked: Destination, entry = asked): string {
    if (this.modelServers.some((server) => entryFor(server) === entryFor(asked)))
      return 'It serves models, which an agent reaches only through the gateway, by its `api` in relay.yaml.';
    return `To allow it, add this line under policy.allow_hosts in relay.yaml: - "${entryFor(entry)}"`;
  }
}

function bareHost(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$/g, '');
}

function parseEntry(text: string): Entry {
  const entry = text.trim();
  if (entry.includes('://') && URL.canParse(entry)) return destinationOf(new URL(entry));
  const [, host, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  return host ? { host: bareHost(host), port: Number(port) } : { host: bareHost(entry) };
}

function coversName(entry: string, host: string): boolean {
  return entry === host || entry === '*' || (entry.startsWith('*.') && host.endsWith(entry.slice(1)));
}

function coversAddress(entry: string, text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (ipaddr.isValid(entry)) return ipaddr.process(entry).toString() === address.toString();
  if (!ipaddr.isValidCIDR(entry)) return false;
  const range = ipaddr.parseCIDR(entry);
  return range[0].kind() === address.kind() && address.match(range);
}
