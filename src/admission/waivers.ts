import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Formats } from '../model/formats.js';
import { readSignedFiles } from './signed-files.js';
import { readSigners } from './signers.js';
import { openStatement } from './statement.js';

/** The statements that make an exception for one spec: to a reviewer's finding, or to a gate. */
export type WaiverKind = 'waiver' | 'acceptance';

export function waiverFolder(home: Pick<Home, 'dir'>, specId: string): string {
  return join(home.dir, 'waivers', specId);
}

/** What the owner has waived or accepted for these exact bytes of a spec. */
export async function readWaivers<K extends WaiverKind>(
  kind: K,
  request: { home: Home; specId: string; sha256: string; now: Date },
): Promise<{ statement: Formats[K]; signed: Uint8Array }[]> {
  const { home, specId, sha256, now } = request;
  const files = await readSignedFiles(waiverFolder(home, specId), `.${kind}`);
  if (files.length === 0) return [];
  const trust = { allowedSigners: await readSigners(home), homeId: home.id, at: now };
  const waivers = [];
  for (const { signed } of files) {
    const opened = await openStatement(kind, signed, trust);
    if ('statement' in opened && isFor(opened.statement, specId, sha256)) {
      waivers.push({ statement: opened.statement, signed });
    }
  }
  return waivers;
}

export function isFor(statement: Formats[WaiverKind], specId: string, sha256: string): boolean {
  return statement.spec === specId && statement.sha256 === sha256;
}
