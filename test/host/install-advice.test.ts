import { expect, test } from 'vitest';
import { installAdvice } from '../../src/host/install-advice.js';
import { tempDir, writeFiles } from '../support/temp.js';

const SUDO = process.geteuid() === 0 ? '' : 'sudo ';

test.each([
  [
    'ID=linuxmint\nID_LIKE="ubuntu debian"',
    ['apt-get', 'dnf'],
    `${SUDO}apt-get install bubblewrap uidmap openssh-client`,
  ],
  ['ID=fedora', ['apt-get', 'dnf', 'yum'], `${SUDO}dnf install bubblewrap shadow-utils openssh`],
  ['ID="centos"\nID_LIKE="rhel fedora"', ['yum'], `${SUDO}yum install bubblewrap shadow-utils openssh`],
  ['ID=manjaro\nID_LIKE=arch', ['dnf', 'pacman'], `${SUDO}pacman -S --needed bubblewrap shadow openssh`],
  ['ID_LIKE="opensuse suse"', ['apt-get', 'zypper'], `${SUDO}zypper install bubblewrap shadow openssh-clients`],
  ['', ['apk'], `${SUDO}apk add cmd:bwrap cmd:newuidmap cmd:ssh-keygen`],
  ['ID=nixos', [], "Install bubblewrap, shadow, openssh with your system's package manager."],
])('%j with %j is advised in its own terms', (release, managers, advice) => {
  const root = tempDir();
  writeFiles(root, { 'etc/os-release': release, ...Object.fromEntries(managers.map((it) => [`usr/bin/${it}`, ''])) });
  expect(installAdvice(['bwrap', 'newuidmap', 'ssh-keygen'], root)).toBe(advice);
});
