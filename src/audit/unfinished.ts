import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { hashFile } from '../evidence/hashes.js';
import { parseFormat } from '../model/validate.js';
import type { JournalledAttempt } from './journal-scan.js';
import type { Complain } from './report.js';
import { readBounded } from './sealed-folder.js';

/** Nothing of an open attempt is signed yet, but the journal names its launch, and the launch what it started from. */
export function checkLaunch(dir: string, { started }: JournalledAttempt, complain: Complain): void {
  const holds = (path: string, sha256: string | undefined): boolean => {
    const stats = lstatSync(join(dir, path), { throwIfNoEntry: false });
    if (stats?.isFile() && hashFile(join(dir, path)) === sha256) return true;
    if (stats) complain('changed', `${path} has changed.`);
    else complain('missing', `${path} is missing.`);
    return false;
  };
  if (!holds('launch.json', started?.launch_sha256)) return;
  const launch = parseFormat('launch', String(readBounded(dir, 'launch.json')));
  if (!launch.ok) complain('format', `launch.json is not valid: ${launch.problems[0]}.`);
  else for (const [path, sha256] of Object.entries(launch.value.files)) holds(path, sha256);
}
