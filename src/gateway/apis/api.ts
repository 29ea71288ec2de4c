export type Json = Record<string, unknown>;

/** `input` is what was neither read from a cache nor written to one. `output` includes reasoning. */
export interface Tokens {
  input: number;
  cachedInput: number;
  cacheWrite: number;
  output: number;
}

/** What one event of a stream, or a whole plain reply, tells. */
export interface Reading {
  /** Running totals. */
  tokens?: Partial<Tokens>;
  /** The reply is whole. */
  last?: boolean;
  /** An error that came after the status line, as the status it would have had. */
  failure?: { status: number; message: string };
}

/** What the gateway has to know of one model API. */
export interface ModelApi {
  /** Nothing for a path that is not the model's own. A `free` call generates nothing, and is not metered. */
  route(path: string): { model?: string; free?: boolean } | undefined;
  /** The only query that is passed on, as `name=value`. */
  query?: string;
  /** The request headers that are passed on. */
  headers: RegExp;
  authorize(key: string): Record<string, string>;
  /** The request, without whatever would have the provider reach out, or work unmetered, on the agent's behalf. */
  confine(request: Json): Json;
  read(event: Json): Reading;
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
