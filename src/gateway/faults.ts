import type { IncomingHttpHeaders } from 'node:http';
import { oneLine } from '../model/text.js';
import { anyWithin, isObject, type Json, objectAt, parseObject } from './apis/api.js';

/** Why a model call gave no reply. `rejected` is a request that the provider would not take. */
export interface Fault {
  kind: 'bad_key' | 'no_credit' | 'bad_agent' | 'rate_limited' | 'outage' | 'rejected' | 'over_budget';
  detail: string;
  status?: number;
  retryAt?: Date;
}

const LONGEST_WAIT_MS = 24 * 60 * 60 * 1000;

/** Anthropic's and OpenAI's codes for an empty account or a spend limit. Most come with 429, or inside a stream. */
const NO_CREDIT_CODE =
  /^(billing_.*|insufficient_quota|credit_balance_exhausted|usage_not_included|\w+_spend_limit_(reached|exceeded))$/;
/** Anthropic gives these as a plain 400. Only the opening counts, since other messages quote the request. */
const NO_CREDIT_MESSAGE =
  /^(Your credit balance is too low|You have reached your specified (workspace )?API usage limits)/;
/** Google's, for a model that the plan lacks and for the owner's own cap. */
const NO_QUOTA_MESSAGE = /limit:\s*0(?![\d.]*\d)|\bspend(ing)? cap\b/i;

export function faultOf(status: number, body: string, headers: IncomingHttpHeaders = {}): Fault {
  // Google puts the error in a list where the reply would have been one.
  const reply = parseObject(body.trim().replace(/^\[(.*)\]$/s, '$1'));
  const error = isObject(reply?.error) ? reply.error : { ...reply, message: reply?.error ?? reply?.message ?? body };
  const message = String(error.message ?? '');
  const said = oneLine(message, 300);
  const kind = kindOf(status, error, message);
  const fault = { kind, status, detail: `The model's API answered ${status}${said ? ` (${said})` : ''}.` };
  return kind === 'rate_limited' ? { ...fault, retryAt: resetTime(headers, body) } : fault;
}

/** No later than a day from now, so that a wrong time cannot hold work for long. */
export function retryTime(at: number): Date | undefined {
  const now = Date.now();
  return Number.isNaN(at) ? undefined : new Date(Math.min(Math.max(at, now), now + LONGEST_WAIT_MS));
}

function kindOf(status: number, error: Json, message: string): Fault['kind'] {
  const hasCode = (pattern: RegExp): boolean =>
    [error.type, error.code, objectAt(error.details).error_code].some((code) => pattern.test(String(code)));
  // Google's daily quota carries a retry time of seconds, like the one for a minute.
  const isDaily = anyWithin(error.details, ({ quotaId }) => /PerDay|Daily/.test(String(quotaId)));
  if (status === 402 || hasCode(NO_CREDIT_CODE) || NO_CREDIT_MESSAGE.test(message)) return 'no_credit';
  // These concern what one conversation holds: a picture for a model that cannot see, or text that moderation flagged.
  if (/^No endpoints found that support \w+ input/.test(message) || objectAt(error.metadata).flagged_input)
    return 'rejected';
  // One request is larger than the account may send in a minute, so no wait helps.
  if (status === 429 && message.startsWith('Request too large')) return 'bad_agent';
  if (status === 429) return isDaily || NO_QUOTA_MESSAGE.test(message) ? 'no_credit' : 'rate_limited';
  // A 404 that names another parameter is about something in the conversation.
  const isMissing = [404, 405].includes(status) && (error.param ?? 'model') === 'model';
  if (isMissing || status < 400 || hasCode(/^model_not_found$/) || /^\S+ is not a valid model ID/.test(message))
    return 'bad_agent';
  // Google refuses a key with 400.
  if (status === 401 || status === 403 || anyWithin(error.details, ({ reason }) => reason === 'API_KEY_INVALID'))
    return 'bad_key';
  return status >= 500 || status === 408 ? 'outage' : 'rejected';
}

function resetTime(headers: IncomingHttpHeaders, body: string): Date | undefined {
  const after = headers['retry-after'] ?? /(?:"retryDelay":\s*"|try again in )([\d.]+)s/.exec(body)?.[1];
  if (!after) return undefined;
  return retryTime(/^[\d.]+$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after));
}
