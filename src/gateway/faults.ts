import type { IncomingHttpHeaders } from 'node:http';
import { oneLine } from '../model/text.js';
import { objectAt, parseObject } from './apis/api.js';

/** Why a model call gave no reply. `rejected` is a request that the provider would not take. */
export interface Fault {
  kind: 'bad_key' | 'rate_limited' | 'outage' | 'rejected' | 'over_budget';
  detail: string;
  status?: number;
  retryAt?: Date;
}

const LONGEST_WAIT_MS = 24 * 60 * 60 * 1000;

export function faultOf(status: number, body: string, headers: IncomingHttpHeaders = {}): Fault {
  const said = oneLine(String(objectAt(parseObject(body)?.error).message ?? body), 300);
  const fault = { status, detail: `The model's API answered ${status}${said ? ` (${said})` : ''}.` };
  // Two exceptions to the status: Google refuses a key with 400, and OpenAI an empty account with 429.
  const keyRefused = status === 400 ? body.includes('API_KEY_INVALID') : body.includes('insufficient_quota');
  if (keyRefused || [401, 402, 403].includes(status)) return { ...fault, kind: 'bad_key' };
  if (status === 429) return { ...fault, kind: 'rate_limited', retryAt: resetTime(headers, body) };
  return { ...fault, kind: status >= 500 || status === 408 ? 'outage' : 'rejected' };
}

function resetTime(headers: IncomingHttpHeaders, body: string): Date | undefined {
  const after = headers['retry-after'] ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  if (!after) return undefined;
  const waitMs = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(waitMs) ? undefined : new Date(Date.now() + Math.min(Math.max(waitMs, 0), LONGEST_WAIT_MS));
}
