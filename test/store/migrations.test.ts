import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Connection } from '../../src/store/database.js';
import { MIGRATIONS } from '../../src/store/migrations.js';
import { openStore } from '../../src/store/store.js';
import { tempDir } from '../support/temp.js';

test.each([
  ['main-before tip', 'main-after tip'],
  ['main-after later-tip', 'main-after later-tip'],
])('format 1 noted the tips "%s" and promoted `tip`, so the known tips are "%s"', (noted, known) => {
  const path = join(tempDir(), 'relay.db');
  const old = new Connection(path);
  old.exec(`${MIGRATIONS.slice(0, 2).join(';')}; PRAGMA user_version = 2;
    INSERT INTO marks VALUES ('delivery-tips', '${noted}');
    INSERT INTO journal VALUES (1, '', 'promotion:merge', 'promoted', '{"commit":"tip","merged":"main-after"}', '', '');`);
  old.close();
  expect(openStore(path).mark('known-tips')).toBe(known);
});
