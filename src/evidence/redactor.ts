const MASK = Buffer.from('[redacted]');

/** Anything shorter would match ordinary words and numbers, and wreck the records that it is cut from. */
export const MIN_SECRET_LENGTH = 8;

/** A secret as it is, and as JSON, a URL and base64 carry it. */
export const SECRET_FORMS = {
  plain: (secret: string): string => secret,
  json: (secret: string): string => JSON.stringify(secret).slice(1, -1),
  url: (secret: string): string => encodeURIComponent(secret),
  base64: (secret: string): string => Buffer.from(secret).toString('base64').replace(/=+$/, ''),
};

export function secretPatterns(secrets: readonly string[]): Buffer[] {
  const forms = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => Object.values(SECRET_FORMS).map((encode) => encode(secret)));
  return [...new Set(forms)].map((form) => Buffer.from(form));
}

/** Masks secrets in a stream of bytes. The output is the same wherever the chunks were cut. */
export class Redactor {
  /** The end of the input so far, where it could be the start of a secret. */
  #held: Buffer = Buffer.alloc(0);
  /** How many of the held bytes the last mask already stands for. */
  #masked = 0;

  constructor(private readonly patterns: readonly Buffer[]) {}

  push(chunk: Uint8Array): Buffer {
    const bytes = Buffer.concat([this.#held, chunk]);
    return this.#release(bytes, Math.min(bytes.length, ...this.patterns.map((one) => unfinishedAt(bytes, one))));
  }

  end(): Buffer {
    return this.#release(this.#held, this.#held.length);
  }

  #release(bytes: Buffer, until: number): Buffer {
    const output: Buffer[] = [];
    let done = this.#masked;
    for (const [start, end] of this.#matches(bytes, until)) {
      // Secrets that overlap share one mask.
      if (start >= done) output.push(bytes.subarray(done, start), MASK);
      done = Math.max(done, end);
    }
    output.push(bytes.subarray(done, until));
    this.#masked = Math.max(0, done - until);
    this.#held = Buffer.from(bytes.subarray(until));
    return output.length === 1 ? (output[0] as Buffer) : Buffer.concat(output);
  }

  #matches(bytes: Buffer, until: number): [number, number][] {
    const found: [number, number][] = [];
    for (const pattern of this.patterns) {
      for (let at = bytes.indexOf(pattern); at !== -1 && at < until; at = bytes.indexOf(pattern, at + 1)) {
        found.push([at, at + pattern.length]);
      }
    }
    return found.sort((a, b) => a[0] - b[0]);
  }
}

export function redactBytes(patterns: readonly Buffer[], bytes: Uint8Array): Buffer {
  const redactor = new Redactor(patterns);
  return Buffer.concat([redactor.push(bytes), redactor.end()]);
}

/** Whether JSON that was stored could be `found` with secrets masked in its strings. */
export function equalsMasked(stored: unknown, found: unknown): boolean {
  if (typeof stored === 'string' && typeof found === 'string') {
    const [head = '', ...parts] = stored.split(String(MASK));
    const tail = parts.pop();
    if (tail === undefined) return stored === found;
    let at = found.startsWith(head) ? head.length : Number.POSITIVE_INFINITY;
    for (const part of parts) {
      const next = found.indexOf(part, at + MIN_SECRET_LENGTH);
      at = next < 0 ? Number.POSITIVE_INFINITY : Math.max(at, next + part.length);
    }
    return found.endsWith(tail) && at + MIN_SECRET_LENGTH + tail.length <= found.length;
  }
  if (!stored || !found || typeof stored !== 'object' || typeof found !== 'object') return stored === found;
  const keys = new Set([...Object.keys(stored), ...Object.keys(found)]);
  return [...keys].every((key) => equalsMasked(Reflect.get(stored, key), Reflect.get(found, key)));
}

/** Where `bytes` ends in the first part of `pattern`, or its length if it does not. */
function unfinishedAt(bytes: Buffer, pattern: Buffer): number {
  const first = pattern[0] as number;
  const from = Math.max(0, bytes.length - pattern.length + 1);
  for (let at = bytes.indexOf(first, from); at !== -1; at = bytes.indexOf(first, at + 1)) {
    if (bytes.compare(pattern, 0, bytes.length - at, at) === 0) return at;
  }
  return bytes.length;
}
