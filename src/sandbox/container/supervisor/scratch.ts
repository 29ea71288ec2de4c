import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import type { Settings } from './protocol.js';

export function scratchFolders({ inside }: Settings): string[] {
  return ['/tmp', '/dev/shm', inside.output];
}

/** Only the workspace lasts from one run to the next. */
export function emptyScratch(settings: Settings): void {
  for (const folder of scratchFolders(settings)) {
    try {
      for (const name of readdirSync(folder)) rmSync(`${folder}/${name}`, { recursive: true });
    } catch {
      // Locked folders, names that are not UTF-8 and very deep trees take the real tools.
      const script = 'chmod -R u+rwX . 2>/dev/null; rm -rf ./* ./.[!.]* ./..?*';
      execFileSync('/bin/sh', ['-c', script], { cwd: folder, stdio: 'pipe' });
    }
  }
}
