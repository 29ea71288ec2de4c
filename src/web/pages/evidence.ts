import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Verification } from '../../audit/report.js';
import type { Home } from '../../config/home.js';
import { attemptDir } from '../../evidence/folder.js';
import { pathsIn } from '../../evidence/logs.js';
import { sha256 } from '../../model/digest.js';
import { type Html, html } from '../html.js';
import { badge, hash, lines, moment } from './parts.js';

/** Where the key came from: this home's evidence.pub, `--key`, or the very file that is being checked. */
export type KeySource = 'home' | 'given' | 'file';

export interface Checked {
  verification: Verification;
  source: KeySource;
}

const KEYS: Record<KeySource, string> = {
  home: "this home's key",
  given: 'the key that was given',
  file: 'the key that the file itself carries',
};

/** Says what was checked, against which key, and when. */
export function verificationNote({ verification, source }: Checked, open: boolean): Html {
  const { ok, key, problems, notes } = verification;
  if (ok && open) return html`${badge('open')} It is signed when it ends.`;
  const how = html`against ${KEYS[source]}, ${hash(key)}`;
  const when = html`<small>Checked at ${moment(new Date().toISOString())}. ${notes.join(' ')}</small>`;
  if (!ok)
    return html`${badge('does not verify')} Checked ${how}. ${when}${lines(problems.map(({ where, message }) => `${where}: ${message}`))}`;
  if (source !== 'file') return html`${badge('verified')} Signatures, hashes and the verdict hold, ${how}. ${when}`;
  return html`${badge('self_signed')} The evidence agrees with itself, ${how}. Anyone can make such a key, so this does not show who made it.
Get <code>evidence.pub</code> from the owner, and add <code>--key evidence.pub</code>. ${when}`;
}

/** Changes when a file of the attempt or the key does, so that no verification outlives what it was about. */
export function evidenceStamp(home: Home, { spec, attempt }: { spec: string; attempt: number }): string {
  const dir = attemptDir(home, spec, attempt);
  // No program can set a file's ctime.
  const stamps = [home.evidencePub, dir, ...pathsIn(dir).map((path) => join(dir, path))].map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
    return `${path} ${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
  });
  return sha256(stamps.join('\n')).slice(0, 16);
}
