import type { LookupAddress } from 'node:dns';
import { once, setMaxListeners } from 'node:events';
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { connect, type LookupFunction, type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { authorityOf, type Destination, destinationOf, isLoopback } from './allow-list.js';
import { type Settings, unescaped } from './settings/settings.js';
import { caBundle, trusting } from './trust.js';

/**
 * The gateway's own connections, through the owner's proxy where there is one. Given `addresses`, it connects to those,
 * which were checked, and does not look the name up again.
 */
export class Upstream {
  readonly #agents = new Map<string, http.Agent>();
  readonly #closing = new AbortController();
  #context: SecureContext | undefined;

  constructor(private readonly settings: Settings) {
    setMaxListeners(0, this.#closing.signal);
  }

  proxyFor(destination: Destination, secure: boolean): URL | undefined {
    const { proxy, noProxy = '' } = this.settings;
    const { host } = destination;
    if (isLoopback(host)) return undefined;
    const exempt = [noProxy, process.env.no_proxy ?? process.env.NO_PROXY ?? '']
      .flatMap((list) => list.split(/[\s,]+/))
      .some((name) => name === '*' || (name && `.${host}`.endsWith(name.replace(/^\*?\.?/, '.'))));
    const fromEnv = getProxyForUrl(`${secure ? 'https' : 'http'}://${authorityOf(destination)}`);
    const address = fromEnv || (exempt ? undefined : proxy);
    if (!address) return undefined;
    const full = address.includes('://') ? address : `http://${address}`;
    if (!/^https?:/.test(full) || !URL.canParse(full)) throw new Error('the upstream proxy is not an HTTP address');
    return new URL(full);
  }

  request(url: URL, method: string, headers: OutgoingHttpHeaders, addresses?: LookupAddress[]): ClientRequest {
    const secure = url.protocol === 'https:';
    const proxy = this.proxyFor(destinationOf(url), secure);
    return (secure ? https : http).request(url, {
      method,
      headers,
      agent: this.#agent(secure, proxy),
      ...(secure && { secureContext: this.#trust() }),
      ...(addresses && !proxy && { lookup: pinned(addresses) }),
    });
  }

  async tunnel(destination: Destination, addresses: LookupAddress[]): Promise<Socket> {
    const { signal } = this.#closing;
    const proxy = this.proxyFor(destination, true);
    if (!proxy) {
      const socket = connect({ ...destination, lookup: pinned(addresses), noDelay: true, allowHalfOpen: true });
      await once(socket, 'connect', { signal }).catch((error: unknown) => {
        socket.destroy();
        throw error;
      });
      return socket;
    }
    const login = `${unescaped(proxy.username)}:${unescaped(proxy.password)}`;
    const path = authorityOf(destination);
    const secure = proxy.protocol === 'https:';
    const request = (secure ? https : http).request(proxy.origin, {
      method: 'CONNECT',
      path,
      headers: {
        host: path,
        ...(proxy.username && { 'proxy-authorization': `Basic ${Buffer.from(login).toString('base64')}` }),
      },
      agent: false,
      signal,
      ...(secure && { secureContext: this.#trust() }),
    });
    const [response, socket, head] = (await once(request.end(), 'connect')) as [IncomingMessage, Socket, Buffer];
    if (response.statusCode !== 200) {
      socket.destroy();
      throw new Error(`the upstream proxy answered ${response.statusCode}`);
    }
    if (head.length > 0) socket.unshift(head);
    return socket;
  }

  close(): void {
    this.#closing.abort();
    for (const agent of this.#agents.values()) agent.destroy();
  }

  #trust(): SecureContext {
    this.#context ??= trusting(caBundle(this.settings));
    return this.#context;
  }

  #agent(secure: boolean, proxy: URL | undefined): http.Agent {
    const key = `${secure} ${proxy}`;
    let agent = this.#agents.get(key);
    if (!agent) {
      // With a timeout, an idle connection is dropped before its server is likely to drop it under a request.
      const options = { keepAlive: true, noDelay: true, timeout: 4000 };
      const toProxy = { ...options, ...(proxy?.protocol === 'https:' && { secureContext: this.#trust() }) };
      if (proxy) agent = secure ? new HttpsProxyAgent(proxy, toProxy) : new HttpProxyAgent(proxy, toProxy);
      else agent = secure ? new https.Agent(options) : new http.Agent(options);
      this.#agents.set(key, agent);
    }
    return agent;
  }
}

function pinned(addresses: LookupAddress[]): LookupFunction {
  return (_host, options, done) => {
    const [first] = addresses as [LookupAddress];
    process.nextTick(() => (options.all ? done(null, addresses) : done(null, first.address, first.family)));
  };
}
