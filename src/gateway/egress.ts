import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { AllowList, authorityOf, type Destination, destinationOf } from './allow-list.js';
import { APIS } from './apis/index.js';
import { Contacts } from './contacts.js';
import { Denial, endToEnd } from './http.js';
import { Resolver } from './resolver.js';
import type { Credential, Settings } from './settings/settings.js';
import type { Upstream } from './upstream.js';

const READS = ['GET', 'HEAD'];
/** A path that a server may take for one outside the token's prefix, and npm's pages about the account itself. */
const NOT_A_PACKAGE = /\.\.(%2f|%5c|;)|%2e%2e|%25|\/-\/(user|npm\/v1\/(tokens|user))/i;

/** The way to `allow_hosts`. */
export class Egress {
  readonly contacts = new Contacts();
  readonly allowList: AllowList;
  /** Those of allowed hosts, the most specific first. */
  readonly credentials: Credential[];
  readonly #resolver = new Resolver();

  constructor(
    allowHosts: readonly string[],
    settings: Settings,
    private readonly upstream: Upstream,
    private readonly onTraffic: () => void,
    modelUrl?: string,
  ) {
    const ownRegistry = (host: string): boolean => settings.registries.some((url) => destinationOf(url).host === host);
    const modelUrls = [...Object.values(APIS).map(({ baseUrl }) => baseUrl), ...(modelUrl ? [modelUrl] : [])];
    const modelServers = modelUrls.map((url) => destinationOf(new URL(url)));
    this.allowList = new AllowList(allowHosts, ownRegistry, modelServers);
    this.credentials = settings.credentials
      .filter(({ prefix }) => !this.allowList.refuseName(destinationOf(prefix)))
      .sort((a, b) => b.prefix.href.length - a.prefix.href.length);
  }

  holdsTokenFor(origin: string): boolean {
    return this.credentials.some(({ prefix }) => prefix.origin === origin);
  }

  async tunnel(destination: Destination): Promise<Socket> {
    return this.upstream.tunnel(destination, await this.#admit(destination, true));
  }

  async forward(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const addresses = await this.#admit(destinationOf(url), url.protocol === 'https:');
    const { method = 'GET' } = request;
    const headers = endToEnd(request.headers);
    const credential = this.credentials.find(({ prefix }) => `${url.origin}${url.pathname}/`.startsWith(prefix.href));
    const reading = READS.includes(method) && !Object.keys(headers).some((name) => /^x-(http-)?method/.test(name));
    if (credential && reading && !NOT_A_PACKAGE.test(url.pathname)) headers.authorization = credential.authorization;
    // Without its framing, the body of a GET would reach the server as a request of its own.
    if (request.headers['transfer-encoding']) headers['transfer-encoding'] = 'chunked';

    if (response.destroyed) return;
    const outgoing = this.upstream.request(url, method, headers, addresses);
    outgoing.on('error', () => response.headersSent && response.destroy());
    response.once('close', () => outgoing.destroy());
    request.on('data', this.onTraffic).pipe(outgoing);
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
    response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
    await pipeline(answer.on('data', this.onTraffic), response);
  }

  async #admit(destination: Destination, secure: boolean): Promise<LookupAddress[]> {
    const refuse = (refusal: string): never => {
      this.contacts.note(destination, refusal);
      throw new Denial(403, refusal);
    };
    if (destination.host.length > 253) throw new Denial(400, 'That host name is too long.');
    const unlisted = this.allowList.refuseName(destination);
    if (unlisted) refuse(unlisted);

    const addresses = await this.#resolver.addressesOf(destination.host);
    for (const { address } of addresses) {
      const refusal = this.allowList.refuseAddress(destination, address);
      if (refusal) refuse(refusal);
    }
    this.contacts.note(destination);
    // Behind a proxy, outside names often resolve only there.
    if (addresses.length > 0 || this.upstream.proxyFor(destination, secure)) return addresses;
    throw new Denial(502, `${authorityOf(destination)} is allowed, but its name does not resolve.`);
  }
}
