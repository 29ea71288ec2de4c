import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeOwner, Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';

/** All that `init` leaves, with what is particular to one owner taken out. */
function layoutOf({ home, key, repo }: Owner) {
  const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
  const names = ['.', ...readdirSync(home, { recursive: true, encoding: 'utf8' })];
  return {
    modes: Object.fromEntries(names.map((name) => [name, statSync(join(home, name)).mode.toString(8)])),
    identity: read(home, 'home.json').replace(/[0-9a-f-]{36}/, 'ID'),
    signers: read(home, 'allowed_signers')
      .replace(/^#.*\n/, '')
      .replace(read(`${key}.pub`).split(' ')[1], 'KEY'),
    link: readlinkSync(join(repo.dir, '.relay')).replace(home, 'HOME'),
    excluded: read(repo.dir, '.git/info/exclude'),
  };
}

test('the home that tests start from is the one that `relay init` makes', async () => {
  const real = new Owner(makeRepo());
  await real.relay('init', '--signer', `${real.key}.pub`);
  expect(layoutOf(await makeOwner())).toEqual(layoutOf(real));
});
