import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../../support/manual.js';
import { makeOwner } from '../../support/owner.js';
import { FULL } from '../../support/sample.js';
import { tempDir } from '../../support/temp.js';
import { copyOfCheckout } from '../support/checkout.js';

const USE = `import { readStatus, type SpecStatus, verifyExport } from 'relay-daemon';
import schema from 'relay-daemon/schemas/spec.json' with { type: 'json' };
const [first]: SpecStatus[] = (await readStatus(process.env.RELAY_HOME)).specs;
const { ok } = await verifyExport('attempt.tar', { publicKey: process.argv[2] as string });
console.log(first?.state, ok, schema.title);
`;

const gitUrl = () => `git+file://${copyOfCheckout().dir}`;
const npm = execa({ env: { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' } });

const SOURCES = {
  "a git URL's tarball": async () => {
    const cwd = tempDir();
    await npm('npm', ['pack', gitUrl()], { cwd });
    // With no script run, nothing native is built.
    return ['--ignore-scripts', join(cwd, readdirSync(cwd)[0])];
  },
  // npm packs it in the same way first.
  ...(FULL && { 'a git URL': async () => [gitUrl()] }),
};

test.each(Object.entries(SOURCES))(
  'installed from %s, the demo, the main job and the typed API work',
  async (_, source) => {
    const cwd = tempDir();
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    await npm('npm', ['install', ...(await source()), '@types/node@20'], { cwd });
    const owner = await makeOwner();
    const inProject = execa({ cwd, env: owner.env, extendEnv: false });
    const relay = (...args: string[]) => inProject(join(cwd, 'node_modules/.bin/relay'), args);

    expect((await relay('demo')).stdout).toContain('The cheats were caught');
    expect((await relay('run', owner.drop(), '--key', owner.key)).stdout).toContain('fix-add is passed');
    expect((await relay('show', 'fix-add', '--html')).stdout).toContain('<style>');
    await relay('export', 'fix-add', '-o', 'attempt.tar');
    writeFileSync(join(cwd, 'use.ts'), USE);
    await inProject(
      join(CHECKOUT, 'node_modules/.bin/tsc'),
      '--strict --module nodenext --types node use.ts'.split(' '),
    );
    const publicKey = (await inProject('cat', [join(owner.home, 'evidence.pub')])).stdout;
    expect((await inProject('node', ['use.js', publicKey])).stdout).toBe('passed true Spec');
  },
);
