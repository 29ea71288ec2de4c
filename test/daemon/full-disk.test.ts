import { execa } from 'execa';
import { expect, test } from 'vitest';
import { RootHelper } from '../../src/sandbox/bwrap/root-helper.js';
import { commandAgent, makeOwner, RELAY_BIN } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { tempDir } from '../support/temp.js';

/** The home moves to a small file system that only this script's mount namespace has. */
const STORY = `set -eu
relay() { "$NODE" "$RELAY_BIN" "$@"; }
await() { until "$@"; do kill -0 $daemon; sleep 0.2; done; }
says() { relay status --json 2>/dev/null | grep -q "$1"; }
mount -t tmpfs -o size=64m tmpfs "$DISK"
cp -a "$RELAY_HOME" "$DISK/home"
export RELAY_HOME=$DISK/home
"$NODE" "$RELAY_BIN" daemon >"$HOME/log" 2>&1 & daemon=$!
trap 'kill $daemon; wait' EXIT
await grep -qs began "$RELAY_HOME/evidence/fix-add/1/round-1/transcript.log"
cat /dev/zero >"$DISK/filler" || :
await grep -q 'is full' "$RELAY_HOME/run/heartbeat"
await grep -qs 'is full' "$HOME/notices"
await grep -q '"job":"spec:fix-add"' "$HOME/log"
relay status
rm "$DISK/filler"
await says '"state":"\\(passed\\|failed\\|blocked\\)"'
relay status
relay verify`;

test('a full disk pauses the work with that reason and one notice, and it goes on once there is room', async () => {
  // The first run lasts until its own writes fail.
  const wait = 'touch ~/ran; echo began; while echo more >>~/log$((n += 1)); do sleep 0.1; done';
  const worker = commandAgent(`if [ -e ~/ran ]; then ${FIX_ADD}; else ${wait}; exit 1; fi`);
  const owner = await makeOwner();
  owner.configure({ worker, limits: { attempts: 1 }, ...owner.notifyConfig });
  await owner.approve();
  const [unshare, ...asRoot] = new RootHelper().prefix;
  const env = { ...owner.env, NODE: process.execPath, RELAY_BIN, DISK: tempDir() };
  const options = { env, extendEnv: false, timeout: 240_000 };
  const { stdout } = await execa(unshare, [...asRoot, 'sh', '-c', STORY], options);
  expect(stdout).toMatch(/Paused: The disk .* is full.*fix-add +passed +1 .*Verified/s);
  expect(owner.notices().filter(({ event }) => event === 'paused')).toHaveLength(1);
});
