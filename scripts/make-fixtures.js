#!/usr/bin/env node
// Makes test/fixtures/format-1 from a real run. Once format 1 is released, its fixtures are never made again.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { makeAuditedHome } from '../test/support/audited-home.js';

const checkout = resolve(import.meta.dirname, '..');
const target = join(checkout, 'test/fixtures/format-1');

/** What an auditor would be given: no private key, cache or sandbox. */
const KEPT = [
  ...['home.json', 'relay.yaml', 'allowed_signers', 'evidence.pub', 'checkpoint', 'relay.db'],
  ...['inbox', 'grants', 'evidence', 'records', 'mirror.git'],
];

const dir = mkdtempSync('/tmp/relay-fixture-');
try {
  console.error('Running five attempts and a thread...');
  const { home, relay } = await makeAuditedHome(dir);
  await relay('export', 'revised/1', '-o', join(dir, 'passed.tar'));
  await relay('export', 'cheat/1', '-o', join(dir, 'failed.tar'));
  // The last command to open the database, so its log has been folded in.
  console.error(await relay('verify'));
  const tar = execFileSync('tar', ['-c', '--numeric-owner', '--sort=name', '-C', home, ...KEPT], {
    maxBuffer: 2 ** 26,
  });
  const leak = [checkout, `${homedir()}/`, 'PRIVATE KEY'].find((text) => tar.includes(text));
  if (leak) throw new Error(`The home holds "${leak}".`);

  mkdirSync(target, { recursive: true });
  writeFileSync(join(target, 'home.tar.gz'), gzipSync(tar, { level: 9 }));
  copyFileSync(join(home, 'evidence.pub'), join(target, 'evidence.pub'));
  for (const name of ['passed.tar', 'failed.tar']) copyFileSync(join(dir, name), join(target, name));
  console.error(`Wrote ${target}.`);
} finally {
  rmSync(dir, { recursive: true, force: true });
}
