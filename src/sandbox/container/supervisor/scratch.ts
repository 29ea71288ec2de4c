import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import type { Settings } from './protocol.js';

export function scratchFolders({ inside }: Settings): string[] {
  return ['/tmp', '/dev/shm', inside.output];
}

/** Only the workspace lasts from one run to the next. */
export function emptyScratch(settings: Settings): void {
  const mounts = readFileSync('/proc/self/mountinfo', 'utf8').replaceAll('\\040', ' ');
  for (const folder of scratchFolders(settings)) {
    // An entry of `sandbox.mounts` may lie in /tmp.
    const leftovers = (): string[] =>
      readdirSync(folder).filter((name) => !['/', ' '].some((end) => mounts.includes(` ${folder}/${name}${end}`)));
    try {
      for (const name of leftovers()) rmSync(`${folder}/${name}`, { recursive: true });
    } catch (error) {
      // Locked folders, names that are not UTF-8 and very deep trees take the real tools.
      spawnSync('/bin/sh', ['-c', 'chmod -R u+rwX .; rm -rf ./* ./.[!.]* ./..?*'], { cwd: folder, stdio: 'ignore' });
      if (leftovers().length > 0) throw error;
    }
  }
}
