import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Finding, Waiver } from '../model/formats.js';
import { readSignedFiles } from './signed-files.js';
import { readSigners } from './signers.js';
import { openStatement } from './statement.js';

export function waiverFolder(home: Pick<Home, 'dir'>, specId: string): string {
  return join(home.dir, 'waivers', specId);
}

/** The findings that the owner has closed for these exact bytes of a spec. */
export async function readWaivers(request: {
  home: Home;
  specId: string;
  sha256: string;
  now: Date;
}): Promise<{ finding: Finding; signed: Uint8Array }[]> {
  const { home, specId, sha256, now } = request;
  const files = await readSignedFiles(waiverFolder(home, specId), '.waiver');
  if (files.length === 0) return [];
  const trust = { allowedSigners: await readSigners(home), homeId: home.id, at: now };
  const waivers = [];
  for (const { signed } of files) {
    const opened = await openStatement('waiver', signed, trust);
    if ('statement' in opened && isFor(opened.statement, specId, sha256)) {
      waivers.push({ finding: opened.statement.finding, signed });
    }
  }
  return waivers;
}

export function isFor(waiver: Waiver, specId: string, sha256: string): boolean {
  return waiver.spec === specId && waiver.sha256 === sha256;
}
