import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { homePaths } from '../../src/config/home.js';
import { createEvidenceKey } from '../../src/evidence/keys.js';

/**
 * Lays out what `relay init` would, but for relay.yaml, without the cost of its process. Each home has an id and keys of
 * its own. test/cli/home-template.test.ts holds this to the real command.
 */
export async function layOutHome(home: string, repo: string, publicKeyFile: string): Promise<void> {
  const paths = homePaths(home);
  mkdirSync(home, { mode: 0o700 });
  for (const folder of [paths.inbox, paths.grants, paths.evidence]) mkdirSync(folder);
  writeFileSync(paths.identity, `${JSON.stringify({ version: 1, id: randomUUID() })}\n`);
  await createEvidenceKey(paths);
  const [type, key, name] = readFileSync(publicKeyFile, 'utf8').trim().split(' ');
  writeFileSync(paths.allowedSigners, `${name} ${type} ${key}\n`);

  const link = join(repo, '.relay');
  if (existsSync(link)) return;
  symlinkSync(home, link);
  const found = execFileSync('git', ['rev-parse', '--git-path', 'info/exclude'], { cwd: repo, encoding: 'utf8' });
  const exclude = resolve(repo, found.trim());
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, '.relay\n');
}
