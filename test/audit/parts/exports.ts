import { createReadStream, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import fc from 'fast-check';
import { extract, pack } from 'tar-stream';
import { beforeAll, expect, test } from 'vitest';
import { verifyExport } from '../../../src/index.js';
import { RELAY_BIN } from '../../support/owner.js';
import { tempDir } from '../../support/temp.js';

export function exportFiles(made): void {
  let dir: string;
  let publicKey: string;
  const members = [];

  /** On a machine with no home, repository or daemon. */
  const auditor = (...args: string[]) =>
    execa(process.execPath, [RELAY_BIN, ...args], {
      cwd: dir,
      env: { PATH: process.env.PATH, HOME: dir },
      extendEnv: false,
      reject: false,
    });

  async function problemsWith(changed, options = {}): Promise<string> {
    const archive = pack();
    for (const { content, ...header } of changed) archive.entry(header, content);
    archive.finalize();
    writeFileSync(join(dir, 'changed.tar'), await buffer(archive));
    const { problems } = await verifyExport(join(dir, 'changed.tar'), { publicKey, ...options });
    return problems.map(({ message }) => message).join('\n');
  }

  beforeAll(async () => {
    dir = tempDir();
    publicKey = readFileSync(join(made().home, 'evidence.pub'), 'utf8');
    writeFileSync(join(dir, 'key.pub'), publicKey);
    await made().relay('export', 'revised/1', '-o', join(dir, 'revised.tar'));
    for await (const member of createReadStream(join(dir, 'revised.tar')).pipe(extract())) {
      members.push({ name: member.header.name, content: await buffer(member) });
    }
  });

  test('comes with a warning of its hidden tests', async () => {
    const { stderr } = await auditor('export', 'revised', '-o', 'again.tar', '--home', made().home);
    expect(stderr).toMatch(/Warning: .*hidden tests and checks \(2\)/);
  });

  test('verifies, replays and is shown with no home, and only against a key that the auditor names', async () => {
    expect(await auditor('verify', 'revised.tar', '--key', 'key.pub')).toMatchObject({ exitCode: 0 });
    expect(await auditor('verify', 'revised.tar')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('--key'),
    });
    const replayed = await auditor('replay', 'revised.tar');
    expect(replayed).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/Same result.*not the agent's run/s) });
    expect(replayed.stdout).toContain('sandbox.env: was SHOP_TOKEN, now none');
    expect((await auditor('show', 'revised.tar', '--html')).stdout).toMatch(/^<!doctype html>.*>self signed</s);
  });

  test('with a seeded change to any member, or without it, does not verify', async () => {
    expect(await problemsWith(members)).toBe('');
    const positions = fc.sample(fc.nat(), { seed: 6, numRuns: members.length });
    expect(members.length).toBeGreaterThan(25);
    for (const [index, { name, content }] of members.entries()) {
      const changed = content.length > 0 ? Buffer.from(content) : Buffer.of(0);
      changed[positions[index] % changed.length] ^= 1;
      expect(await problemsWith(members.with(index, { name, content: changed })), name).not.toBe('');
      expect(await problemsWith(members.toSpliced(index, 1)), name).not.toBe('');
    }
  });

  test('is unpacked within bounds, and nothing escapes', async () => {
    const outside = join(dir, 'escaped');
    for (const [member, problem] of [
      [{ name: `attempt/${'../'.repeat(8)}${outside}`, content: 'x' }, /not a plain path/],
      [{ name: outside, content: 'x' }, /not a plain path/],
      [{ name: 'attempt/link', type: 'symlink', linkname: dir }, /not a regular file/],
      [{ name: 'attempt/more', content: 'x' }, /added after the signing/],
      [members[1], /in the export twice/],
    ]) {
      expect(await problemsWith([...members, member])).toMatch(problem);
    }
    expect(existsSync(outside)).toBe(false);
    await expect(problemsWith(members, { maxBytes: 1000 })).rejects.toThrow(/larger than the limit/);
  });
}
