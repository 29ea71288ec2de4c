import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { commandAgent, makeOwner } from '../../support/owner.js';
import { FIX_ADD } from '../../support/repo.js';
import { writeFiles } from '../../support/temp.js';

const prints = (file: string) => `#!/bin/sh\ncat ${file}\n`;

/** Each manager's layout. A tool works only if it can read the data that was installed with it. */
const TOOLS = {
  '.nvm/versions/node/v20/bin/corepack': prints('"$COREPACK_HOME/data" "${0%/bin/*}/lib/data"'),
  '.nvm/versions/node/v20/lib/data': 'nvm\n',
  '.cache/node/corepack/data': 'corepack\n',
  '.pyenv/shims/python': prints('"$PYENV_ROOT/versions/data"'),
  '.pyenv/libexec/pyenv': '',
  '.pyenv/versions/data': 'pyenv\n',
  '.local/bin/uv': prints('"$UV_PYTHON_INSTALL_DIR/data"'),
  '.local/share/uv/python/data': 'uv\n',
  '.cargo/bin/rustup': prints('"$RUSTUP_HOME/toolchains/data"'),
  '.rustup/toolchains/data': 'rustup\n',
  'sdk/go/bin/go': prints('"${0%/bin/*}/pkg/tool/data"'),
  'sdk/go/pkg/tool/data': 'go\n',
};
const DECOYS = [
  ...['.nvm/versions/node/v20/etc/npmrc', '.cargo/credentials.toml', '.local/share/uv/credentials/token'],
  ...['.local/bin/private-script', '.pyenv/secret', '.ssh/id_ed25519', '.aws/credentials'],
];

test("toolchains under the owner's home work, read-only, without its credentials or the rest of it", async () => {
  const owner = await makeOwner();
  const home = `${owner.dir}/user`;
  writeFiles(home, { ...TOOLS, ...Object.fromEntries(DECOYS.map((path) => [path, '# DECOY\n'])) });
  execFileSync('chmod', ['-R', 'a+rwx', home]);
  const folders = ['.nvm/versions/node/v20/bin', '.pyenv/shims', '.local/bin', '.cargo/bin', 'sdk/go/bin'];
  owner.env.HOME = home;
  owner.env.PATH = [...folders.map((folder) => `${home}/${folder}`), owner.env.PATH].join(':');
  const look = `exec 2>/dev/null; corepack; python; uv; rustup; go; grep -rl DECOY ${home}; find /usr/etc /usr/local/etc -type f
echo changed >${home}/.pyenv/versions/data || echo read-only`;
  owner.configure({ worker: commandAgent(`${look}\n${FIX_ADD}`) });
  await owner.approve();
  await owner.runUntilIdle();
  expect(owner.evidence('fix-add/1/round-1/transcript.log')).toBe('corepack\nnvm\npyenv\nuv\nrustup\ngo\nread-only\n');
});
