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

  constructor(home: Pick<Home, 'run'>) {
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
  }

  /**
   * Where a browser finds the pages. The token is in the path because a browser sends a cookie to every port of a host,
   * and so to any other server on this machine.
   */
  get root(): string {
    return `/${this.value}`;
  }

  /** Whether the request holds the token in its query or a header, as the printed address and a scraper do. */
  admits({ headers }: IncomingMessage, url: URL): boolean {
    return [url.searchParams.get('token'), /^Bearer (\S+)$/i.exec(headers.authorization ?? '')?.[1]].some((one) =>
      this.is(one),
    );
  }

  /** Shows an open page that this is still its server, and tells nothing of the token. */
  answerTo(challenge: string): string {
    return sha256(`${challenge} ${this.value}`);
  }

  is(offered: string | null | undefined): boolean {
    return Boolean(offered) && timingSafeEqual(Buffer.from(sha256(offered as string)), Buffer.from(sha256(this.value)));
  }
}
