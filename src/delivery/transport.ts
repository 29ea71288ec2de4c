import { request as plainRequest } from 'node:http';
import { request as tlsRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { EnvironmentError, messageOf } from '../model/errors.js';
import { oneLine } from '../model/text.js';

export interface Call {
  method: string;
  headers: Record<string, string>;
  body?: string;
}

export interface RetryPolicy {
  timeoutMs: number;
  backoffMs: number;
  /** A rate limit that lasts longer is reported, not waited for. */
  longestWaitMs: number;
}

interface Reply {
  status: number;
  headers: Headers;
  body: Buffer;
}

const RETRY_POLICY: RetryPolicy = { timeoutMs: 30_000, backoffMs: 500, longestWaitMs: 10_000 };
const TRIES = 3;
const CACHED_REPLIES = 500;
const TAIL_BYTES = 256 * 1024;

/** The forge answered, and not with a success. */
export class ForgeError extends EnvironmentError {
  constructor(
    readonly status: number,
    readonly detail: string,
    what: string,
  ) {
    super(`The forge answered ${status} to ${what}: ${detail}`, { fix: 'Run `relay doctor`.' });
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ForgeError {
  return error instanceof ForgeError && statuses.includes(error.status);
}

/**
 * HTTP for both forges. It follows no redirect, so the token goes nowhere else. It repeats a read that fails, but never
 * a write that may have arrived: whoever writes looks at the forge again first.
 */
export class Transport {
  /** GitHub does not count a read that is answered 304 toward the rate limit. */
  readonly #tagged = new Map<string, Reply>();
  #limitedUntil = 0;

  constructor(private readonly retry: RetryPolicy = RETRY_POLICY) {}

  async send(url: string, call: Call, signal?: AbortSignal): Promise<Response> {
    const what = `${call.method} ${new URL(url).pathname}`;
    for (let tries = 1; ; tries += 1) {
      await this.#awaitRateLimit(signal);
      const reply = await this.#exchange(url, call, signal).catch((error: unknown) => {
        signal?.throwIfAborted();
        return new EnvironmentError(`${new URL(url).host} did not answer ${what}: ${messageOf(error)}`, {
          fix: 'Check forge.url and the network, then try again.',
        });
      });
      if (!(reply instanceof Error) && reply.status < 300) {
        const response = new Response(reply.body.length > 0 ? new Uint8Array(reply.body) : null, reply);
        // Octokit's paging reads it.
        return Object.defineProperty(response, 'url', { value: url });
      }
      const until = reply instanceof Error ? undefined : limitedUntil(reply);
      if (until) this.#limitedUntil = until;
      const passing = call.method === 'GET' && (reply instanceof Error || reply.status >= 500);
      if (tries === TRIES || !(until || passing)) {
        if (until) throw rateLimited(until);
        throw reply instanceof Error ? reply : new ForgeError(reply.status, detailOf(reply), what);
      }
      if (!until) await sleep(this.retry.backoffMs * tries, undefined, { signal });
    }
  }

  /** The end of a file that `url` redirects to. That address is signed, and is not sent the token. */
  async tail(url: string, headers: Call['headers'], signal?: AbortSignal): Promise<string> {
    const { timeoutMs } = this.retry;
    const location = (await exchange(url, { method: 'GET', headers }, timeoutMs, signal)).headers.get('location');
    if (!location) return '';
    const { status, body } = await exchange(location, { method: 'GET', headers: {} }, timeoutMs, signal, lastBytes);
    return status === 200 ? String(body) : '';
  }

  async #awaitRateLimit(signal: AbortSignal | undefined): Promise<void> {
    const wait = this.#limitedUntil - Date.now();
    if (wait > this.retry.longestWaitMs) throw rateLimited(this.#limitedUntil);
    if (wait > 0) await sleep(wait, undefined, { signal });
  }

  async #exchange(url: string, call: Call, signal: AbortSignal | undefined): Promise<Reply> {
    const known = call.method === 'GET' ? this.#tagged.get(url) : undefined;
    const headers = { ...call.headers, ...(known && { 'if-none-match': known.headers.get('etag') as string }) };
    const reply = await exchange(url, { ...call, headers }, this.retry.timeoutMs, signal);
    if (known && reply.status === 304) return known;
    if (call.method === 'GET' && reply.status === 200 && reply.headers.has('etag')) {
      if (this.#tagged.size >= CACHED_REPLIES) this.#tagged.clear();
      this.#tagged.set(url, reply);
    }
    return reply;
  }
}

async function lastBytes(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  let kept = Buffer.alloc(0);
  for await (const chunk of stream) kept = Buffer.concat([kept, chunk]).subarray(-TAIL_BYTES);
  return kept;
}

function exchange(
  url: string,
  call: Call,
  timeoutMs: number,
  signal: AbortSignal | undefined,
  read: typeof lastBytes = buffer,
): Promise<Reply> {
  const [request, Agent] = url.startsWith('https:') ? [tlsRequest, HttpsProxyAgent] : [plainRequest, HttpProxyAgent];
  const proxy = getProxyForUrl(url);
  const options = { method: call.method, headers: call.headers, agent: proxy ? new Agent(proxy) : false, signal };
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Reply>((resolve, reject) => {
    const outgoing = request(url, options, (incoming) => {
      const headers = new Headers(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
      read(incoming).then((body) => resolve({ status: incoming.statusCode as number, headers, body }), reject);
    });
    timer = setTimeout(() => {
      reject(new Error(`timed out after ${timeoutMs / 1000} s`));
      outgoing.destroy();
    }, timeoutMs);
    outgoing.on('error', reject).end(call.body);
  }).finally(() => clearTimeout(timer));
}

/** GitHub signals a rate limit with 403 or 429, and asks for a minute where it names no time. */
function limitedUntil({ status, headers, body }: Reply): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const after = headers.get('retry-after');
  if (after && /^\d+$/.test(after)) return Date.now() + Number(after) * 1000;
  const reset = Number(headers.get('x-ratelimit-reset'));
  if (reset && headers.get('x-ratelimit-remaining') === '0') return reset * 1000;
  return status === 429 || /rate limit/i.test(String(body)) ? Date.now() + 60_000 : undefined;
}

function rateLimited(until: number): EnvironmentError {
  return new EnvironmentError(`The forge's rate limit is used up until ${new Date(until).toISOString()}.`, {
    fix: 'The daemon goes on by itself then.',
  });
}

function detailOf({ status, headers, body }: Reply): string {
  if (status < 400) return `it has moved to ${oneLine(headers.get('location') ?? '')}; correct forge in relay.yaml.`;
  try {
    const { message, errors } = JSON.parse(String(body));
    const causes = Array.isArray(errors) ? errors.map((error) => error?.message ?? JSON.stringify(error)) : [];
    return oneLine([message, ...causes].join(' '), 400);
  } catch {
    return oneLine(String(body));
  }
}
