import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RootHelper } from '../../dist/sandbox/bwrap/root-helper.js';

const pending = { case: [], run: [] };

/** Registers clean-up for the end of the case, or of the whole run. */
export function defer(work, scope = 'case') {
  pending[scope].unshift(work);
}

export async function cleanUp(scope = 'run') {
  if (scope === 'run') await cleanUp('case');
  for (const work of pending[scope].splice(0)) await Promise.resolve().then(work).catch(console.error);
}

export function scratchDir(scope) {
  const dir = mkdtempSync(join(tmpdir(), 'relay-bench-'));
  // An ordinary owner's sandboxes leave files of a subordinate UID.
  const [file, ...args] = [...new RootHelper().prefix, 'rm', '-rf', '--one-file-system', dir];
  defer(() => execFileSync(file, args), scope);
  return dir;
}
