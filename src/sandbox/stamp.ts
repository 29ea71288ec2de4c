import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { INSIDE } from './sandbox.js';

/** Past these, a run in the sandbox is the cheaper way to look. */
const MAX_ENTRIES = 500;
const MAX_BYTES = 4 * 2 ** 20;
/** The kernel dates changes by a clock that may tick only this often. */
const TICK_MS = 10;

/**
 * A digest of what an overlay's upper folder holds of the working tree, for a time when no process is left in the
 * sandbox. Content shows any edit. Change times show a folder that was replaced, and so hides the layers below it.
 */
export function stampOf(upper: string): string | undefined {
  const top = join(upper, posix.relative(INSIDE.workspace, INSIDE.repo));
  const hash = createHash('sha256');
  const paths = [top];
  let bytes = 0;
  try {
    for (const path of paths) {
      const stats = lstatSync(path, { bigint: true, throwIfNoEntry: path !== top });
      if (!stats) break;
      // A second change within the same tick, or the same second on some file systems, would get the same time.
      if (stats.ctimeNs % 1_000_000_000n === 0n || Date.now() - Number(stats.ctimeMs) <= TICK_MS) return undefined;
      hash.update(`${path}\0${stats.ino} ${stats.mode} ${stats.size} ${stats.ctimeNs}\0`);
      if (stats.isDirectory()) {
        for (const name of readdirSync(path).sort()) if (path !== top || name !== '.git') paths.push(join(path, name));
      }
      bytes += Number(stats.size);
      if (paths.length > MAX_ENTRIES || bytes > MAX_BYTES) return undefined;
      if (stats.isFile()) hash.update(readFileSync(path));
    }
    return hash.digest('hex');
  } catch {
    // What the owner may not read, or cannot name in UTF-8.
    return undefined;
  }
}
