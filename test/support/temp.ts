import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll } from 'vitest';
import { RootHelper } from '../../src/sandbox/bwrap/root-helper.js';

const made: string[] = [];

afterAll(async () => {
  if (process.env.RELAY_TEST_KEEP) return;
  const dirs = made.splice(0);
  if (process.getuid() !== 0) await removeAsRoot(dirs);
  await Promise.all(dirs.map((dir) => rm(dir, { recursive: true, force: true, maxRetries: 3 })));
});

/** Sandboxes leave files of a subordinate UID or, in the service tests, of a container's, which only root can remove. */
function removeAsRoot(dirs: string[]) {
  const [program, ...args] = process.env.SERVICES_RUN ? ['sudo'] : new RootHelper().prefix;
  return execa(program, [...args, 'rm', '-rf', '--one-file-system', '--', ...dirs], { reject: false });
}

/** A folder that is removed when the test file ends, unless RELAY_TEST_KEEP is set. */
export function tempDir(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'relay-test-')));
  made.push(dir);
  return dir;
}

export function ownFolders(): readonly string[] {
  return made;
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}
