import { once } from 'node:events';
import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../model/errors.js';
import { anyWithin, type Bill, type Endpoint, type ModelApi, objectsIn, parseObject } from './apis/api.js';
import { type Fault, faultOf } from './faults.js';
import { Denial, readAtMost } from './http.js';
import { Meter } from './meter.js';
import type { Upstream } from './upstream.js';

const MAX_REQUEST_BYTES = 32 * 1024 * 1024;
const MAX_ERROR_BYTES = 1024 * 1024;
const MAX_NAME_LENGTH = 200;
/** Further calls wait their turn. This bounds memory, and how far spending can overshoot its cap. */
const MAX_CALLS_AT_ONCE = 4;
const REPLY_HEADERS =
  /^(content-type|retry-after.*|x-should-retry|(x-)?request-id|.*ratelimit.*|x-codex-.*|openai-model)$/;

/** How one call ended. With no `fault` and not `answered`, the agent hung up. */
export interface CallReport {
  model: string;
  /** It offered the model tools, which a call for a chore such as a title does not. */
  tools: boolean;
  bill?: Bill;
  answered?: boolean;
  fault?: Fault;
}

export interface ModelAccess {
  api: ModelApi;
  baseUrl: string;
  /** A server on the owner's own machine may need none. */
  key?: string;
  /** Asked before each call: why it may not be made, if that is so. */
  refusal(): string | undefined;
  /** Told of each call that was sent, once it has ended. */
  report(call: CallReport): void;
}

/** Passes an agent's model calls on, with the key added and the reply metered. */
export class ModelRoute {
  readonly #calls = new Set<Promise<void>>();
  readonly #closing = new AbortController();

  constructor(
    private readonly access: ModelAccess,
    private readonly upstream: Upstream,
    private readonly onTraffic: () => void,
  ) {}

  async serve(path: string, query: URLSearchParams, request: IncomingMessage, response: ServerResponse): Promise<void> {
    while (this.#calls.size >= MAX_CALLS_AT_ONCE) await Promise.race(this.#calls).catch(() => {});
    const call = this.#call(path, query, request, response).finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return call;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    while (this.#calls.size > 0) await Promise.allSettled(this.#calls);
  }

  async #call(path: string, query: URLSearchParams, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { api, baseUrl, key } = this.access;
    const endpoint = request.method === 'POST' ? api.endpoint(path) : undefined;
    if (!endpoint) throw new Denial(404, "Only the model's own paths are passed on.");
    const tooLarge = new Denial(413, `A model request may be at most ${MAX_REQUEST_BYTES} bytes.`);
    if (Number(request.headers['content-length']) > MAX_REQUEST_BYTES) throw tooLarge;
    const bytes = await readAtMost(request, MAX_REQUEST_BYTES);
    if (!bytes) throw tooLarge;
    const parsed = parseObject(bytes.toString());
    if (!parsed) throw new Denial(400, 'A model request must be a JSON object, not compressed.');
    // Written out again, so that the provider reads what was checked, whatever it makes of a repeated key.
    const body = Buffer.from(JSON.stringify(endpoint.confine(parsed)));
    const refusal = this.access.refusal();
    if (refusal) throw new Denial(402, refusal);
    if (this.#gone(response)) return;

    const url = new URL(baseUrl);
    url.pathname = url.pathname.replace(/\/$/, '') + (endpoint.path ?? path);
    if (api.query && query.toString().split('&').includes(api.query)) url.search += `${url.search && '&'}${api.query}`;
    const passed = ([name]: [string, unknown]): boolean => /^(accept|user-agent)$/.test(name) || api.headers.test(name);
    const outgoing = this.upstream.request(url, 'POST', {
      ...Object.fromEntries(Object.entries(request.headers).filter(passed)),
      ...(key && api.authorize(key)),
      'content-type': 'application/json',
      'content-length': body.length,
      'accept-encoding': 'identity',
    });
    this.onTraffic();
    const report = await this.#relay(outgoing.end(body), response, body.length, endpoint);
    const tools = anyWithin(parsed, (part) => objectsIn(part.tools).length > 0);
    this.access.report({ model: (endpoint.model ?? String(parsed.model)).slice(0, MAX_NAME_LENGTH), tools, ...report });
    // Only now, so that an agent that waits for the end finds this call charged when it makes the next.
    if (response.headersSent) response.end();
    else throw new Denial(502, report.fault?.detail ?? 'The call was dropped.');
  }

  async #relay(
    outgoing: ClientRequest,
    response: ServerResponse,
    requestBytes: number,
    endpoint: Endpoint,
  ): Promise<Omit<CallReport, 'model' | 'tools'>> {
    const { key, baseUrl } = this.access;
    const { free } = endpoint;
    const hangUp = (): void => void outgoing.destroy();
    response.once('close', hangUp);
    this.#closing.signal.addEventListener('abort', hangUp);
    let meter: Meter | undefined;
    let broken: string | undefined;
    try {
      const [reply] = (await once(outgoing.on('error', hangUp), 'response')) as [IncomingMessage];
      const { statusCode: status = 502 } = reply;
      const headers = Object.fromEntries(Object.entries(reply.headers).filter(([name]) => REPLY_HEADERS.test(name)));
      if (status >= 300) {
        // A provider may quote the key that it refuses.
        const said = String((await readAtMost(reply, MAX_ERROR_BYTES)) ?? '');
        const text = key ? said.replaceAll(key, '[redacted]') : said;
        response.writeHead(status, headers).write(text);
        return free ? {} : { fault: faultOf(status, text, reply.headers) };
      }
      meter = new Meter(endpoint, /event-stream/.test(reply.headers['content-type'] ?? ''), requestBytes);
      response.writeHead(status, headers).flushHeaders();
      const passing = pipeline(reply, response, { end: false });
      reply.on('data', (chunk: Buffer) => {
        this.onTraffic();
        meter?.feed(chunk);
      });
      await passing;
    } catch (error) {
      broken = messageOf(error);
    } finally {
      response.off('close', hangUp);
      this.#closing.signal.removeEventListener('abort', hangUp);
    }

    const hungUp = this.#gone(response);
    if (broken && meter) response.destroy();
    if (free) return {};
    if (!meter && !hungUp)
      return { fault: { kind: 'outage', detail: `${new URL(baseUrl).host} did not answer: ${broken}.` } };
    // The run has ended, as after a stall, on a call that the provider never began to answer.
    const unanswered = !meter && this.#closing.signal.aborted;
    meter ??= new Meter(endpoint, false, requestBytes);
    const bill = meter.finish(hungUp && !unanswered);
    if (meter.failure) return { bill, fault: faultOf(meter.failure.status, JSON.stringify(meter.failure)) };
    if (meter.whole || hungUp) return { bill, answered: meter.whole };
    return { bill, fault: { kind: 'outage', detail: "The model's reply was cut short." } };
  }

  #gone(response: ServerResponse): boolean {
    return this.#closing.signal.aborted || response.destroyed;
  }
}
