import { expect, test } from 'vitest';
import { obstacleIn } from '../../../src/sandbox/bwrap/obstacles.js';

const FIT = {
  uid: 1000,
  user: 'owner',
  missing: [],
  subuid: 'owner:100000:65536\n',
  subgid: 'owner:100000:65536\n',
  apparmorRestricts: false,
  unprivilegedCloneOff: false,
  noUserNamespaces: false,
};

test.each([
  [{ missing: ['bwrap', 'newuidmap'] }, /apt-get install bubblewrap uidmap/],
  [{ subuid: 'other:100000:65536\n' }, /usermod --add-subuids 165536-231071 .* owner/],
  [{ subgid: 'owner:100000:1000\n' }, /Make it 65536 long/],
  [{ unprivilegedCloneOff: true }, /sysctl -w kernel\.unprivileged_userns_clone=1/],
  [
    { apparmorRestricts: true },
    /profile relay-unshare \/usr\/local\/libexec\/relay\/unshare .*userns,.*driver: docker/s,
  ],
])('a host with %j is given its fix', (signs, fix) => {
  expect(obstacleIn({ ...FIT, ...signs }, 'Operation not permitted').fix).toMatch(fix);
});
