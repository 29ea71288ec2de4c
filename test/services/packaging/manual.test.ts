import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { codeBlocks } from '../../support/manual.js';
import { answering, runsOnce, startModelServer } from '../../support/model-server.js';
import { makeKey } from '../../support/owner.js';
import { makeRepo } from '../../support/repo.js';
import { verdict } from '../../support/scripted.js';
import { tempDir } from '../../support/temp.js';
import { copyOfCheckout } from '../support/checkout.js';
import { registrySettings } from '../support/registries.js';

const PROJECT = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'src/slug.js': 'module.exports = (text) => text.toLowerCase().replace(/[^a-z ]/g, "").replaceAll(" ", "-");\n',
  'test/slug.test.js':
    'require("node:test")("joins", () => require("node:assert").equal(require("../src/slug")("A b"), "a-b"));\n',
};
const FIX = `sed -i 's/toLowerCase()/&.normalize("NFD")/' src/slug.js
echo 'require("node:test")("accents", () => require("node:assert").equal(require("../src/slug")("è"), "e"));' >test/accents.test.js`;

/** A new account, whose PATH has Node and the system's programs and no agent's CLI. */
async function newcomer() {
  const home = tempDir();
  for (const folder of ['.ssh', 'node']) mkdirSync(join(home, folder));
  for (const name of ['node', 'npm', 'npx']) symlinkSync(realpathSync(which.sync(name)), join(home, 'node', name));
  const key = makeKey();
  for (const end of ['', '.pub']) renameSync(key + end, join(home, `.ssh/id_ed25519${end}`));
  for (const name of ['your-project', 'another-project']) renameSync(makeRepo(PROJECT).dir, join(home, name));
  await execa('sh', ['-c', 'git init -q --bare ../origin && git remote add origin ../origin'], {
    cwd: join(home, 'your-project'),
  });
  // What this checkout installed need not be downloaded again.
  const cache = {
    npm_config_cache: (await execa('npm', ['config', 'get', 'cache'])).stdout,
    npm_config_prefer_offline: 'true',
  };
  return {
    home,
    env: { ...(await registrySettings()), ...cache, HOME: home, PATH: `${home}/node:/usr/bin:/bin`, NO_COLOR: '1' },
  };
}

test('the commands of BOOTSTRAP.md and the README work, in their order', async () => {
  const model = await startModelServer(
    runsOnce((prompt) => (prompt.includes('# Review a change') ? answering(verdict()) : FIX)),
  );
  const { home, env } = await newcomer();
  const checkout = copyOfCheckout().dir;
  onTestFinished(() => {
    const pulse = join(home, 'your-project/.relay/run/heartbeat');
    if (existsSync(pulse)) process.kill(Number.parseInt(JSON.parse(readFileSync(pulse, 'utf8')).holder, 10));
  });

  // All that this test changes: a tested version of the agent, and not itself again. It edits no file.
  const adapt = (block: string) =>
    block
      // npm can stall for good on a cached tarball of over 64 MB, so this one is downloaded.
      .replace('@anthropic-ai/claude-code', '$&@2.1.358 --cache ~/.npm')
      .replace(/^scripts\/test/m, '$& test/project');
  const [tryIt, useIt, ...others] = codeBlocks('README.md');
  const script = [...codeBlocks('BOOTSTRAP.md'), `cd ${checkout}`, tryIt, 'cd ~/another-project', useIt]
    .map(adapt)
    .join('\n');
  const options = {
    cwd: checkout,
    env: { ...env, ANTHROPIC_BASE_URL: model.url },
    extendEnv: false,
    all: true,
    reject: false,
    stdin: 'ignore',
  } as const;
  const { exitCode, all } = await execa('bash', ['-exc', script], options);

  expect([exitCode, others], all).toEqual([0, []]);
  expect(all).toMatch(
    /Relay is ready.*is passed.*is promoted to main.*has been started.*Landed +autospec.*The cheats were caught.*is passed/s,
  );
});
