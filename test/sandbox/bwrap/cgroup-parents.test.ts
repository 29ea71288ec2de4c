import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findCgroupParents, NO_CGROUPS } from '../../../src/sandbox/bwrap/cgroup-parents.js';
import { tempDir, writeFiles } from '../../support/temp.js';

/** Plain files in the shape of version 2, since a test cannot choose the version that its machine mounts. */
function unitWith(members: number[]) {
  const root = tempDir();
  writeFiles(root, {
    'cgroup.controllers': 'cpu memory pids\n',
    'unit/cgroup.controllers': 'cpu memory pids\n',
    'unit/cgroup.subtree_control': '',
    'unit/cgroup.procs': members.join('\n'),
  });
  const find = (membership: string) => {
    writeFiles(root, { membership });
    return findCgroupParents(root, join(root, 'membership'));
  };
  const unit = join(root, 'unit');
  return { root, unit, find, all: { version: 2, folders: { memory: unit, pids: unit, cpu: unit } } };
}

test.each(['0::/unit\n', '1:net_cls:/\n0::/unit\n', '2:name=systemd:/\n0::/unit\n'])(
  'a process that is alone in %j takes the group over',
  async (membership) => {
    const { unit, find, all } = unitWith([process.pid]);
    expect(await find(membership)).toEqual(all);
    expect(readFileSync(join(unit, 'relay-self/cgroup.procs'), 'utf8')).toBe(`${process.pid}`);
    expect(readFileSync(join(unit, 'cgroup.subtree_control'), 'utf8')).toBe('+memory +pids +cpu');
  },
);

test('a group that is shared with the parent is left alone, unless the parent took it over as the watchdog does', async () => {
  const { root, unit, find, all } = unitWith([process.ppid, process.pid]);
  expect([await find('0::/unit\n'), existsSync(join(unit, 'relay-self'))]).toEqual([NO_CGROUPS, false]);
  writeFiles(root, { 'unit/cgroup.subtree_control': 'cpu memory pids\n', 'unit/cgroup.procs': '' });
  expect(await find('0::/unit/relay-self\n')).toEqual(all);
});
