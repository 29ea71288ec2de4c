import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { createSecureContext, TLSSocket } from 'node:tls';
import { messageOf } from '../model/errors.js';
import type { HostContact } from '../model/formats.js';
import { INSIDE } from '../sandbox/sandbox.js';
import { destinationOf, isLoopback } from './allow-list.js';
import { Egress } from './egress.js';
import { Denial } from './http.js';
import { GATEWAY_ORIGIN, type Inside, MODEL_PATH, proxyOnly, withRegistries } from './inside.js';
import { type ModelAccess, ModelRoute } from './model-route.js';
import { readOwnerSettings } from './settings/read.js';
import { Settings } from './settings/settings.js';
import { caBundle } from './trust.js';
import { Upstream } from './upstream.js';

const MAX_CONNECTIONS = 256;
const ESTABLISHED = 'HTTP/1.1 200 Connection Established\r\n\r\n';

export interface GatewayOptions {
  allowHosts: readonly string[];
  model?: ModelAccess;
  /** Called whenever bytes pass. */
  onTraffic?: () => void;
}

/** One run's only way out: an HTTP proxy to `allowHosts`, and the model's API under /model. */
export interface Gateway extends Inside {
  accept(connection: Duplex): void;
  hosts(): HostContact[];
  /** Ends every connection. Once it resolves, each model call has been charged. */
  close(): Promise<void>;
}

export async function openGateway({ allowHosts, model, onTraffic = () => {} }: GatewayOptions): Promise<Gateway> {
  const settings = allowHosts.length > 0 || model ? readOwnerSettings() : new Settings();
  const upstream = new Upstream(settings);
  const egress = new Egress(allowHosts, settings, upstream, onTraffic, model?.baseUrl);
  const route = model && new ModelRoute(model, upstream, onTraffic);
  // The X.509 library is slow to load, and only a private registry needs it.
  const authority =
    egress.credentials.length > 0
      ? await (await import('./certificate-authority.js')).createCertificateAuthority()
      : undefined;
  const connections = new Set<Duplex>();
  /** For a tunnel that ends here, where it was meant to lead. */
  const origins = new WeakMap<Duplex, string>();
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 });
  let closed = false;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: target = '' } = request;
    const origin = origins.get(request.socket);
    const address = target.startsWith('/') ? (origin ?? GATEWAY_ORIGIN) + target : origin ? '' : target;
    if (!/^https?:/.test(address) || !URL.canParse(address)) throw new Denial(400, 'That is not a web address.');
    const url = new URL(address);
    if (!isGateway(url)) return egress.forward(url, request, response);
    if (!route || !url.pathname.startsWith(`${MODEL_PATH}/`)) throw new Denial(404, 'Nothing is served at that path.');
    return route.serve(url.pathname.slice(MODEL_PATH.length), url.searchParams, request, response);
  }

  async function tunnel(target: string, client: Duplex, head: Buffer): Promise<void> {
    if (!/^[^/@?#\\]+:\d+$/.test(target) || !URL.canParse(`https://${target}`) || origins.has(client)) {
      throw new Denial(400, 'CONNECT takes a host and a port.');
    }
    const [secure, plain] = [new URL(`https://${target}`), new URL(`http://${target}`)];
    if (head.length > 0) client.unshift(head);
    const endHere = (inner: Duplex, { origin }: URL): void => {
      origins.set(inner, origin);
      server.emit('connection', inner);
    };
    if (isGateway(plain) || egress.holdsTokenFor(plain.origin)) {
      client.write(ESTABLISHED);
      return endHere(client, plain);
    }
    if (authority && egress.holdsTokenFor(secure.origin)) {
      const secureContext = createSecureContext(await authority.issue(destinationOf(secure).host));
      await new Promise((written) => client.write(ESTABLISHED, written));
      return endHere(new TLSSocket(client, { isServer: true, secureContext }), secure);
    }
    const remote = await egress.tunnel(destinationOf(secure));
    remote.on('error', () => client.destroy());
    if (client.destroyed) return void remote.destroy();
    client.once('close', () => remote.destroy()).write(ESTABLISHED);
    remote.on('data', onTraffic).pipe(client).on('data', onTraffic).pipe(remote);
  }

  server.on('request', (request, response) => {
    serve(request, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const { status, body } = failure(error);
      response.writeHead(status, { 'content-type': 'application/json' }).end(body);
    });
  });
  server.on('connect', (request, client, head) => {
    tunnel(request.url ?? '', client, head).catch((error: unknown) => {
      const { status, body } = failure(error);
      const headers = `content-length: ${Buffer.byteLength(body)}\r\nconnection: close`;
      client.resume().end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`);
    });
  });

  return {
    ...(allowHosts.length > 0
      ? withRegistries(egress.allowList, settings, caBundle(settings) + (authority?.certificate ?? ''))
      : proxyOnly(egress.allowList)),
    accept(connection): void {
      connection.on('error', () => connection.destroy());
      if (closed || connections.size >= MAX_CONNECTIONS) return void connection.destroy();
      connections.add(connection.once('close', () => connections.delete(connection)));
      server.emit('connection', connection);
    },
    hosts: () => egress.contacts.list(),
    async close(): Promise<void> {
      closed = true;
      for (const connection of connections) connection.destroy();
      await route?.close();
      upstream.close();
    },
  };
}

function isGateway(url: URL): boolean {
  const { host, port } = destinationOf(url);
  return port === INSIDE.gatewayPort && isLoopback(host);
}

/** In the shape of an error from any of the model APIs, so that a CLI shows its message. */
function failure(error: unknown): { status: number; body: string } {
  const status = error instanceof Denial ? error.status : 502;
  const message = `Relay's gateway: ${messageOf(error)}`;
  return { status, body: JSON.stringify({ type: 'error', error: { type: 'gateway_error', code: status, message } }) };
}
