import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tempDir } from '../../support/temp.js';

const AS_OTHER_OWNER = join(import.meta.dirname, '../../support/as-other-owner.sh');
// The last leaves layers in its home, as most tests do, and they belong to the sandbox's UID.
const FILES = [
  'test/sandbox/bwrap/conformance.test.ts',
  'test/cli/demo.test.ts',
  'test/sandbox/bwrap/toolchain.test.ts',
];

test(`the conformance suite, the demo and the tests' clean-up also pass for ${process.getuid() === 0 ? 'an ordinary' : 'a root'} owner`, async () => {
  const vitest = `node node_modules/vitest/vitest.mjs run --project core --configLoader runner --no-cache ${FILES.join(' ')}`;
  const { exitCode, all } = await execa(AS_OTHER_OWNER, [tempDir(), 'sh', '-c', `echo "UID $(id -u)"; ${vitest}`], {
    all: true,
    reject: false,
    env: { NO_COLOR: '1' },
  });
  expect(exitCode, all).toBe(0);
  expect(all).toMatch(process.getuid() === 0 ? /^UID [1-9]/ : /^UID 0/);
  expect(all).toMatch(/Test Files +3 passed \(3\)/);
}, 900_000);
