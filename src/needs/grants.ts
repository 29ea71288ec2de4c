import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Grant } from '../model/formats.js';
import type { Need } from '../model/need.js';
import { shellQuote } from '../model/text.js';
import { parseFormat } from '../model/validate.js';

/** What the grant files say. No signature is checked, so this opens no gate. */
export function statedGrants(home: Home): Grant[] {
  const names = existsSync(home.grants) ? readdirSync(home.grants).filter((name) => name.endsWith('.grant')) : [];
  return names.flatMap((name) => {
    try {
      const [statement = ''] = readFileSync(join(home.grants, name), 'utf8').split('-----BEGIN');
      const parsed = parseFormat('grant', statement);
      return parsed.ok && `${parsed.value.name}.grant` === name ? parsed.value : [];
    } catch {
      // It was revoked just now, or is no file.
      return [];
    }
  });
}

export function hasExpired({ expires_at }: Grant): boolean {
  return Date.parse(expires_at) <= Date.now();
}

export function expiredGrantNeed(home: Home, grant: Grant, renew = renewal(grant)): Need {
  const { name, gates, expires_at } = grant;
  return {
    subject: `grant:${name}`,
    code: 'grant_expired',
    detail: `It expired at ${expires_at}, so it no longer lets Relay ${gates.join(' or ')}.`,
    commands: [renew, `rm ${shellQuote(join(home.grants, `${name}.grant`))}`],
  };
}

function renewal({ name, scope, risk, gates }: Grant): string {
  const scopes = scope.flatMap((glob) => ['--scope', glob]);
  return ['relay', 'grant', name, ...scopes, '--risk', risk.join(','), '--gates', gates.join(',')]
    .map(shellQuote)
    .join(' ');
}
