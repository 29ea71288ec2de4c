import { appendFileSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { outdatedCopies, ownCopyOr } from '../../../src/sandbox/bwrap/apparmor.js';
import { obstacleIn } from '../../../src/sandbox/bwrap/obstacles.js';
import { tempDir } from '../../support/temp.js';

const FIT = {
  uid: 1000,
  user: 'owner',
  missing: [],
  subuid: 'owner:100000:65536\n',
  subgid: 'owner:100000:65536\n',
  apparmorOn: true,
  apparmorRestricts: false,
  unprivilegedCloneOff: false,
  noUserNamespaces: false,
};

test.each([
  [{ missing: ['bwrap', 'newuidmap'] }, / bubblewrap (uidmap|shadow)/],
  [{ subuid: 'other:100000:65536\n' }, /usermod --add-subuids 165536-231071 .* owner/],
  [{ subgid: 'owner:100000:1000\n' }, /Make it 65536 long/],
  [{ unprivilegedCloneOff: true }, /sysctl -w kernel\.unprivileged_userns_clone=1/],
  [
    { apparmorRestricts: true },
    /libexec\/relay\/bwrap\n.*profile relay-unshare \/usr\/local\/libexec\/relay\/unshare .*userns,.*driver: docker/s,
  ],
])('a host with %j is given its fix', (signs, fix) => {
  expect(obstacleIn({ ...FIT, ...signs }, 'Operation not permitted').fix).toMatch(fix);
});

test.each([0, 1000])("under Ubuntu's profile for bwrap, UID %i is told to give Relay a copy", (uid) => {
  const failure = 'The sandbox did not start: setpriv: setresuid failed: Operation not permitted';
  const fixOn = (signs) => obstacleIn({ ...FIT, uid, ...signs }, failure).fix;
  expect(fixOn({ apparmorRestricts: true })).toMatch(/^sudo install .* \/usr\/bin\/bwrap \S+\/relay\/bwrap$/m);
  expect(fixOn({ apparmorOn: false })).not.toContain('/relay/bwrap');
});

test('a copy is used where there is one, and named once the system has moved on', () => {
  const folder = tempDir();
  const copy = join(folder, 'bwrap');
  expect(ownCopyOr('bwrap', folder)).toBe('bwrap');
  copyFileSync('/usr/bin/bwrap', copy);
  expect([ownCopyOr('bwrap', folder), outdatedCopies(folder)]).toEqual([copy, []]);
  appendFileSync(copy, 'older');
  expect(outdatedCopies(folder)).toEqual(['bwrap']);
});
