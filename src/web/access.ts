import { randomBytes, timingSafeEqual } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { sha256 } from '../model/digest.js';
import { EnvironmentError, hasCode } from '../model/errors.js';

/** Any port, since an SSH tunnel may use another. A rebound DNS name is none of these. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

export function isOwnHost({ headers }: IncomingMessage): boolean {
  return OWN_HOST.test(headers.host ?? '');
}

/** Other accounts can reach loopback too. The token is kept, so bookmarks and scrapers last. */
export class Token {
  readonly value: string;
  readonly file: string;
  readonly #cookieName: string;

  constructor(home: Pick<Home, 'run' | 'id'>) {
    const file = join(home.run, 'ui-token');
    mkdirSync(home.run, { recursive: true });
    try {
      writeFileSync(file, `${randomBytes(24).toString('hex')}\n`, { flag: 'wx', mode: 0o600 });
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
    this.file = file;
    this.value = readFileSync(file, 'utf8').trim();
    if (!/^\w{32,}$/.test(this.value)) throw new EnvironmentError(`${file} holds no token.`, { fix: 'Delete it.' });
    this.#cookieName = `relay-${sha256(home.id).slice(0, 8)}`;
  }

  get cookie(): string {
    return `${this.#cookieName}=${this.value}; Path=/; HttpOnly; SameSite=Strict`;
  }

  admits({ headers }: IncomingMessage, url: URL): boolean {
    const offered = [
      url.searchParams.get('token'),
      /^Bearer (\S+)$/i.exec(headers.authorization ?? '')?.[1],
      new RegExp(`(?:^|; )${this.#cookieName}=(\\w+)`).exec(headers.cookie ?? '')?.[1],
    ];
    const expected = Buffer.from(sha256(this.value));
    return offered.some((one) => one && timingSafeEqual(Buffer.from(sha256(one)), expected));
  }
}
