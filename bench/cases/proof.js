import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parse, stringify } from 'yaml';
import { openHome } from '../../dist/config/home.js';
import { TailSink } from '../../dist/host/streams.js';
import { benchOf, withRuntime } from '../../dist/jobs/runtime.js';
import { prepareBase } from '../../dist/workspace/prepare.js';
import { median, report, timed } from '../lib/figures.js';
import { RELAY } from '../lib/home.js';
import { git, importedCommit } from '../lib/project.js';
import { scratchDir } from '../lib/scratch.js';

/** Below this, a ratio tells of the sandbox's start and not of the gates. */
const SHORTEST_SUITE_MS = 5000;

/** What all blocking gates cost on past fixes that came with a test. `repos` are clones; by default one is made up. */
export async function proof({ small, repos, commits }) {
  const rows = [];
  for (const repo of repos ?? [madeUpProject(small ? 4 : 40)]) {
    const own = (await backtest(resolve(repo), commits)).filter(({ plain }) => small || plain >= SHORTEST_SUITE_MS);
    const seconds = (field) => (median(own.map((row) => row[field])) / 1000).toFixed(1);
    const detail = `${own.length} fixes; gates ${seconds('gates')} s, tests ${seconds('plain')} s, as CI ${seconds('ci')} s`;
    report(`${basename(repo)}: gates / tests`, { value: ratio(own, 'plain'), detail });
    report(`${basename(repo)}: gates / CI`, { value: ratio(own, 'ci') });
    rows.push(...own);
  }
  report(
    'gates / one run of the tests',
    { value: ratio(rows, 'plain'), detail: `${rows.length} fixes` },
    { atMost: 2.5 },
  );
  // The made-up project installs nothing, so its CI is only its tests.
  report('gates / clone, install and test', { value: ratio(rows, 'ci') }, repos ? { atMost: 1 } : {});
}

function ratio(rows, field) {
  return median(rows.map((row) => row.gates / row[field]));
}

/** With the policy that `init` and `doctor --fix` write, and the package managers' settings of whoever runs this. */
async function backtest(source, commits) {
  const scratch = scratchDir();
  const [repo, home] = [join(scratch, 'repo'), join(scratch, 'home')];
  git('/', ['clone', '-q', source, repo]);
  spawnSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(scratch, 'key')]);
  const forPackages = Object.entries(process.env).filter(
    ([name]) => !/^(ANTHROPIC|CLAUDE|OPENAI|GEMINI|GOOGLE)/.test(name),
  );
  const env = { ...Object.fromEntries(forPackages), RELAY_HOME: home, XDG_STATE_HOME: join(scratch, 'state') };
  const relay = (...args) => spawnSync(process.execPath, [RELAY, ...args], { cwd: repo, env, encoding: 'utf8' });
  relay('init', '--signer', join(scratch, 'key.pub'));
  const settings = join(home, 'relay.yaml');
  const agents = { worker: { agent: 'command', run: 'true' }, reviewer: 'none' };
  writeFileSync(settings, stringify({ ...parse(readFileSync(settings, 'utf8')), ...agents }));
  relay('doctor', '--fix');
  const { stdout, stderr } = relay('backtest', '--last', String(commits), '--json');
  if (!stdout) throw new Error(`${source}: ${stderr}`);
  const { summary, commits: results } = JSON.parse(stdout);
  console.log(`  ${basename(source)}: ${JSON.stringify(summary)}`);
  const proven = results.filter(({ verdict, proof }) => verdict === 'passed' && proof.length > 0);
  const installMs = proven.length > 0 ? await timeInstall(home, proven.at(-1).parent) : 0;
  return proven.map(({ grade_ms, plain_run_ms }) => ({
    gates: grade_ms,
    plain: plain_run_ms,
    ci: installMs + plain_run_ms,
  }));
}

/** A checkout and an install from nothing, without the watching and the second run that Relay adds to them. */
function timeInstall(home, base) {
  return withRuntime(openHome(home), (runtime) => {
    const bench = benchOf(runtime);
    const policy = { ...bench.policy, setup: `${bench.policy.setup ?? ''}\n# Afresh.`, setup_derives: false };
    return timed(() => prepareBase({ ...bench, policy }, { id: 'install', base, log: () => new TailSink(1) }));
  });
}

/** Each test file computes for a moment, one after another. Three commits each mend a module, and add a test to its file. */
function madeUpProject(modules) {
  const dir = join(scratchDir(), 'made-up');
  const source = (sign) => `exports.add = (a, b) => a ${sign} b;\n`;
  const test = (n, more = '') => `const assert = require('node:assert');
const { test } = require('node:test');
const { add } = require('../src/m${n}.js');
test('m${n} keeps a number', () => {
  for (let i = 0; i < 1e7; i += 1) assert.strictEqual(add(i, 0), i);
});\n${more}`;
  const files = Array.from({ length: modules }, (_, n) => [
    [`src/m${n}.js`, source('-')],
    [`test/m${n}.test.js`, test(n)],
  ]).flat();
  const fix = (n) => [
    [`src/m${n}.js`, source('+')],
    [`test/m${n}.test.js`, test(n, `test('m${n} adds', () => {\n  assert.strictEqual(add(2, 2), 4);\n});\n`)],
  ];
  const manifest = ['package.json', '{ "scripts": { "test": "node --test --test-concurrency=1" } }\n'];
  const history = [[manifest, ...files], fix(0), fix(1), fix(2)];
  git('/', ['init', '-q', '-b', 'main', dir]);
  git(dir, ['fast-import', '--quiet'], history.map((one) => importedCommit('refs/heads/main', one)).join(''));
  return dir;
}
