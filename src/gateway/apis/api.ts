export type Json = Record<string, unknown>;

/** `input` is what was neither read from a cache nor written to one. `output` includes reasoning. */
export interface Tokens {
  input: number;
  cachedInput: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWriteHour?: number;
  output: number;
}

export const NO_TOKENS: Tokens = { input: 0, cachedInput: 0, cacheWrite: 0, output: 0 };

/** What a provider charges for one call. */
export interface Bill {
  tokens: Tokens;
  /** Passes of the model that `tokens` leaves out, such as a compaction on the server. */
  passes?: Tokens[];
  /** The service tier that answered, which has rates of its own. */
  tier?: string;
  /** The price, where the provider states it. */
  usd?: number;
  /** The provider did not get to report its counts. */
  estimated?: true;
}

/** What one event of a stream, or a whole plain reply, tells. */
export interface Reading extends Omit<Bill, 'tokens'> {
  /** Running totals. */
  tokens?: Partial<Tokens>;
  /** The reply is whole. */
  last?: boolean;
  /** An error that came after the status line, with the status that it would have had. */
  failure?: { status: number; error: Json };
}

/** One path of an API. */
export interface Endpoint {
  /** Where the path names it, and the request does not. */
  model?: string;
  /** Where the provider has it, if not at the path that was asked for. */
  path?: string;
  /** The call generates nothing, and is not metered. */
  free?: boolean;
  /** The request, without whatever would have the provider reach out, or work unmetered, on the agent's behalf. */
  confine(request: Json): Json;
  read(event: Json): Reading;
}

/** What the gateway has to know of one model API. */
export interface ModelApi {
  /** Where its maker serves it. */
  baseUrl: string;
  /** The variables in which libraries look for the key and for another server, and agents for a model. */
  keyVariable: string;
  modelVariable: string;
  urlVariables: string[];
  /** Nothing for a path that is not the model's own. */
  endpoint(path: string): Endpoint | undefined;
  /** The only query that is passed on, as `name=value`. */
  query?: string;
  /** The request headers that are passed on. */
  headers: RegExp;
  authorize(key: string): Record<string, string>;
}

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function objectAt(value: unknown): Json {
  return isObject(value) ? value : {};
}

export function objectsIn(value: unknown): Json[] {
  return [value].flat().filter(isObject);
}

export function parseObject(text: string): Json | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function countAt(value: unknown): number | undefined {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

/** Whether a URL is given that does not hold its own content. */
export function isAddress(url: unknown): boolean {
  return url != null && !String(url).startsWith('data:');
}

export function without(object: Json, ...keys: string[]): Json {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** Whether any object within `value` passes, leaving aside what lies under the `opaque` keys: a tool's own data. */
export function anyWithin(value: unknown, test: (object: Json) => boolean, opaque: string[] = []): boolean {
  const pending = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    if (typeof next !== 'object' || next === null) continue;
    if (isObject(next) && test(next)) return true;
    for (const [key, child] of Object.entries(next)) if (!opaque.includes(key)) pending.push(child);
  }
  return false;
}

export const FETCH_REFUSAL = 'The request asks the provider to fetch an address. Send the content itself.';
