import { generateKeyPairSync } from 'node:crypto';
import { cpSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCheckpoints } from '../../../src/evidence/checkpoint.js';
import { listFolder } from '../../../src/evidence/hashes.js';
import { Copy } from '../tampering.js';

const LOG = 'evidence/cheat/1/round-1/transcript.log';
const remove = (path: string) => (copy: Copy) => rmSync(copy.path(path), { recursive: true });

export function damage(made): void {
  test('an untouched home verifies', async () => {
    expect(JSON.parse(await made().relay('verify', '--json'))).toMatchObject({ ok: true, attempts: 5, records: 2 });
  });

  test.each<[string, (copy: Copy) => unknown, RegExp]>([
    [
      'a changed file',
      (copy) => copy.edit(LOG, (text) => `${text} `),
      /^cheat\/1: round-1\/transcript\.log has changed/,
    ],
    ['an added file', (copy) => writeFileSync(copy.path(`${LOG}.2`), ''), /^cheat\/1: .*\.log\.2 was added/],
    ['a missing file', remove(LOG), /^cheat\/1: round-1\/transcript\.log is missing/],
    [
      'a link in place of a file',
      (copy) => {
        renameSync(copy.path(LOG), copy.path('elsewhere'));
        symlinkSync(copy.path('elsewhere'), copy.path(LOG));
      },
      /is not a regular file/,
    ],
    ['a removed attempt', remove('evidence/cheat/1'), /^cheat\/1: Its folder is missing/],
    ['a removed spec', remove('evidence/granted'), /^granted\/1: Its folder is missing/],
    ['a spec removed from the queue', (copy) => copy.sql("DELETE FROM specs WHERE id = 'granted'"), /granted.*removed/],
    [
      'a pass copied over a failure',
      (copy) => cpSync(copy.path('evidence/cheat/2'), copy.path('evidence/cheat/1'), { recursive: true }),
      /^cheat\/1: attestation\.json is not the one that the journal names/,
    ],
    [
      'a reordered journal',
      (copy) =>
        copy.sql(
          ...['0 WHERE seq = 4', '4 WHERE seq = 5', '5 WHERE seq = 0'].map((to) => `UPDATE journal SET seq = ${to}`),
        ),
      /Entry 4 does not follow entry 3: the journal was reordered/,
    ],
    ['a truncated journal', (copy) => copy.sql('DELETE FROM journal WHERE seq > 30'), /ends at 30: it was truncated/],
    [
      'a verdict moved to another commit',
      (copy) =>
        copy.sql(`UPDATE specs SET record = json_set(record, '$.commit', '${'a'.repeat(40)}') WHERE id = 'revised'`),
      /revised as passed at a{40}, but \w{40} passed/,
    ],
  ])('names %s', async (_name, change, problem) => {
    const copy = new Copy(made().home);
    change(copy);
    expect(await copy.problems()).toContainEqual(expect.stringMatching(problem));
  });

  test('names a wrong key, and an approval by a key that the auditor does not list', async () => {
    const copy = new Copy(made().home);
    const key = generateKeyPairSync('ed25519').publicKey;
    expect(await copy.problems({ key })).toContainEqual(expect.stringMatching(/^cheat\/1: .*not signed by the key/));
    const problems = await copy.problems({ signers: Buffer.from('') });
    expect(problems).toContainEqual(expect.stringMatching(/^cheat\/1: The approval is signed by an unlisted key/));
  });

  test('notices a seeded change to each file of the evidence and the records', async () => {
    const copy = new Copy(made().home);
    const files = ['evidence', 'records'].flatMap((top) =>
      listFolder(copy.path(top)).files.map((path) => `${top}/${path}`),
    );
    const change = fc.record({ at: fc.nat(), bit: fc.nat(7), kind: fc.constantFrom('flip', 'flip', 'cut', 'remove') });
    const changes = fc.sample(change, { seed: 6, numRuns: files.length });
    expect(files.length).toBeGreaterThan(80);
    for (const [index, file] of files.entries()) {
      const [original, { at, bit, kind }] = [readFileSync(copy.path(file)), changes[index]];
      const changed = original.length > 0 ? Buffer.from(original) : Buffer.of(0);
      const position = at % changed.length;
      changed[position] ^= 1 << bit;
      if (kind === 'remove') rmSync(copy.path(file));
      else
        writeFileSync(
          copy.path(file),
          kind === 'cut' && original.length > 0 ? original.subarray(0, position) : changed,
        );
      const [top, spec, attempt] = file.split('/');
      const only = top === 'evidence' ? { spec, attempt: Number(attempt) } : undefined;
      expect(await copy.problems({ only }), `${kind} ${file}`).not.toEqual([]);
      writeFileSync(copy.path(file), original);
    }
    expect(await copy.problems()).toEqual([]);
  });

  test('notices a seeded change to each entry of the journal', async () => {
    const copy = new Copy(made().home);
    const only = { spec: 'submitted' };
    const rows = copy.sql('CREATE TABLE original AS SELECT * FROM journal', 'SELECT seq FROM journal');
    const field = fc.constantFrom('at', 'subject', 'type', 'data', 'prev', 'hash', undefined);
    const fields = fc.sample(field, { seed: 6, numRuns: rows.length });
    expect(rows.length).toBeGreaterThan(80);
    for (const [index, { seq }] of rows.entries()) {
      const name = fields[index];
      copy.sql(`${name ? `UPDATE journal SET ${name} = ${name} || ' '` : 'DELETE FROM journal'} WHERE seq = ${seq}`);
      expect(await copy.problems({ only }), `${name ?? 'deleting'} ${seq}`).not.toEqual([]);
      copy.sql(`INSERT OR REPLACE INTO journal SELECT * FROM original WHERE seq = ${seq}`);
    }
    expect(await copy.problems({ only })).toEqual([]);
  });

  test('notices a consistent rollback only with a checkpoint held elsewhere', async () => {
    const before = await made().relay('checkpoint');
    const rolledBack = new Copy(made().home);
    await made().relay('pause');
    await made().relay('resume');
    const held = await made().relay('checkpoint');
    expect(await made().relay('verify', '--checkpoint', before)).toContain('extends the given checkpoint');
    expect(await rolledBack.problems()).toEqual([]);
    const checkpoints = findCheckpoints(`- Journal checkpoint: \`${held}\``);
    expect(await rolledBack.problems({ checkpoints })).toEqual([expect.stringMatching(/given checkpoint .*truncated/)]);
  });
}
