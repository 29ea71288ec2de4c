import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownIdentity } from '../../src/host/process-identity.js';
import { entryHash, GENESIS } from '../../src/model/journal.js';
import { Database } from '../../src/store/database.js';
import { openStore } from '../../src/store/store.js';
import { tempDir } from '../support/temp.js';

const SIGHTED = {
  type: 'sighted',
  status: 'admitted',
  file: 'a.yaml',
  sha256: 'x',
  reason: null,
  goal: 'g',
  depends_on: [],
};
const newPath = () => join(tempDir(), 'relay.db');

test('the journal is a chain that cannot be edited, and a refused event stores nothing', () => {
  const path = newPath();
  const store = openStore(path);
  store.apply('a', SIGHTED);
  store.append('home', 'noted', { text: 'é\n' });
  expect(() => store.apply('a', { type: 'retried' })).toThrow('a is queued');
  const rows = [...openStore(path).rows()];
  expect(rows.map(({ prev }) => prev)).toEqual([GENESIS, rows[0].hash]);
  expect(rows.map(({ hash }) => hash)).toEqual(rows.map(entryHash));
  for (const sql of ['DELETE FROM journal', "UPDATE journal SET type = 'x'"])
    expect(() => new Database(path).run(sql)).toThrow('append-only');
});

test('a notice is claimed by one sender at a time, and is free again if that one never finishes', () => {
  const path = newPath();
  const [first, second] = [openStore(path), openStore(path)];
  const { seq } = first.append('home', 'noted', {}, { event: 'paused', message: 'm' });
  expect(first.outbox.claim(seq, ownIdentity(), 10, 70)).toBe(true);
  expect(second.outbox.claim(seq, ownIdentity(), 69, 129)).toBe(false);
  expect(second.outbox.due(69)).toEqual([]);
  expect(second.outbox.claim(seq, ownIdentity(), 70, 130)).toBe(true);
  second.outbox.remove(seq);
  expect(first.outbox.claim(seq, ownIdentity(), 200, 260)).toBe(false);
});

test('a database from a later Relay is refused', () => {
  const path = newPath();
  new Database(path).run('PRAGMA user_version = 999');
  expect(() => openStore(path)).toThrow(/newer|later/);
});

test("a lease is refused under a living holder, and free once the holder's id belongs to another process", () => {
  const { leases } = openStore(newPath());
  expect(leases.acquire('living', ownIdentity())).toBe(true);
  expect(leases.acquire('living', 'other')).toBe(false);
  const reused = ownIdentity().replace(/^(\d+)(\D)\d+/, '$1$20');
  expect(reused).not.toBe(ownIdentity());
  leases.acquire('dead', reused);
  expect(leases.acquire('dead', ownIdentity())).toBe(true);
});
