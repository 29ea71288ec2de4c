#!/usr/bin/env node
// Shows how test/fixtures/unfinished.tar.gz was made, by a built checkout of commit 796c973. It is never made again.
//   scripts/make-unfinished-fixture.js CHECKOUT
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { stringify } from 'yaml';

const checkout = resolve(process.argv[2]);
const target = resolve(import.meta.dirname, '../test/fixtures/unfinished.tar.gz');
const dir = mkdtempSync('/tmp/relay-fixture-');
const [repo, home, key, bin] = ['repo', 'home', 'key', 'agent/cli'].map((name) => join(dir, name));

/** Caches, sandboxes and locks are left behind, as when a home moves to another machine. */
const LEFT_OUT = ['home/cache', 'home/sandboxes', 'home/run', 'repo/.relay'];
const SIGNED = ['--key', key, '--expires', '100y'];

/** Relay's clock is two hours slow, so that its waits of an hour are over by the time that a test opens the home. */
const SLOW_CLOCK = `const now = Date.now;
globalThis.Date = class extends Date {
  constructor(...given) { super(...(given.length ? given : [Date.now()])); }
  static now() { return now() - 2 * 3600_000; }
};`;

/** In the place of Claude Code, as worker and planner. It makes two model calls, so a refused run has spent too. */
const AGENT = `#!/usr/bin/env node
const fs = require('node:fs');
const { env } = process;
const name = env.RELAY_PLAN ?? env.RELAY_THREAD ?? env.RELAY_SPEC;
const slice = (id) => ({ id, goal: 'Stock it.', done: ['It is in stock.'], risk: 'low', scope: ['src/**'], checks: [{ run: 'cat src/' + id, stdout: 'round 1\\n' }] });
const slices = [{ spec: slice(name + '-one'), checkpoint: 'Look at it.' }, { spec: slice(name + '-two') }];
const brief = { end_state: 'Stock.', non_goals: ['Prices'], decisions: ['Files'], falsifier: 'Read one.', slices };
(async () => {
  for (const call of [1, 2]) {
    const body = JSON.stringify({ model: 'm', messages: [], tools: [{ name: 'Bash' }], system: [name, env.RELAY_ROUND, call].join('/') });
    const reply = await fetch(env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body });
    await reply.text();
    if (!reply.ok) process.exit(1);
  }
  if (!env.RELAY_PLAN) fs.writeFileSync('src/' + name, 'round ' + env.RELAY_ROUND + '\\n');
  const dispositions = env.RELAY_ROUND === '1' ? [] : [{ finding: 'F1', action: 'implemented' }];
  const answer = env.RELAY_PLAN ? { status: 'planned', goal: 'Stock both.', done: ['Both are in stock.'], brief } : { status: 'done', dispositions };
  fs.writeFileSync(env.RELAY_OUTPUT, JSON.stringify(answer));
  console.log('{"type":"result","is_error":false}');
})();
`;
const RATE_LIMITED = ['suspended/2/2', 'delayed-plan/1/2', 'delayed-thread/2/2'];

const FINDING = { id: 'F1', severity: 'blocker', file: 'src/stock', line: 1, claim: 'Too little.', observed: 'empty' };
function say({ count = 1, ...fields } = {}) {
  const criteria = Array.from({ length: count }, (_, index) => ({ index, met: true, evidence: 'seen' }));
  const pass = { verdict: 'pass', basis: 'read', checked: ['the diff'], criteria, findings: [], prior: [] };
  return `echo '${JSON.stringify({ ...pass, ...fields })}' >"$RELAY_OUTPUT"`;
}
const REVIEWER = `case $RELAY_STEP$RELAY_THREAD$RELAY_SPEC/$RELAY_ROUND in
  brief/*) ${say({ count: 5 })} ;;
  suspended/1 | delayed-thread/1) ${say({ verdict: 'revise', findings: [FINDING] })} ;;
  suspended/2 | delayed-thread/2) ${say({ prior: [{ id: 'F1', resolved: true, evidence: 'mended' }] })} ;;
  *) ${say()} ;;
esac`;

const server = createServer(async (request, response) => {
  const limited = RATE_LIMITED.includes(JSON.parse(await text(request)).system);
  const message = { type: 'message', model: 'm', content: [], usage: { input_tokens: 1000, output_tokens: 100 } };
  response.writeHead(limited ? 429 : 200, { 'content-type': 'application/json', 'retry-after': '3600' });
  response.end(JSON.stringify(limited ? { type: 'error', error: { type: 'rate_limit_error' } } : message));
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const env = { PATH: process.env.PATH, HOME: dir, RELAY_HOME: home, ANTHROPIC_API_KEY: 'made-up-key-7969' };
const options = { cwd: repo, env, extendEnv: false, stdin: 'ignore' };
const git = (...args) =>
  execa('git', ['-c', 'user.name=Owner', '-c', 'user.email=owner@example.com', ...args], options);
const main = [`--import=data:text/javascript,${encodeURIComponent(SLOW_CLOCK)}`, join(checkout, 'dist/cli/main.js')];
const relay = (...args) => execa(process.execPath, [...main, ...args], options);

async function killedAt(point, ...args) {
  const preload = `--import=${join(checkout, 'test/support/kill-at.js')}`;
  const killing = { ...options, env: { ...env, KILL_AT: point }, reject: false };
  const { signal, stderr } = await execa(process.execPath, [preload, ...main, ...args], killing);
  if (signal !== 'SIGKILL') throw new Error(`relay ${args.join(' ')} never reached ${point}:\n${stderr}`);
}

function write(path, content, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

function approve(id) {
  const spec = { id, goal: 'Stock it.', done: ['It is in stock.'], risk: 'low', scope: ['src/**'] };
  return relay('approve', write(join(home, 'inbox', `${id}.yaml`), stringify(spec)), ...SIGNED);
}

async function setUp() {
  write(bin, AGENT, 0o755);
  write(join(repo, 'src/stock'), 'empty\n');
  write(join(repo, 'test/run.sh'), 'echo 1..1; test -s src/stock && echo "ok 1 - stock"\n');
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'owner@example.com', '-f', key]);
  await git('init', '-q', '--template=', '-b', 'main');
  await git('add', '-A');
  await git('commit', '-qm', 'Start');
  await relay('init', '--repo', repo, '--signer', `${key}.pub`);
  await git('switch', '-q', '--detach');
  const agent = { agent: 'claude', bin, base_url: `http://127.0.0.1:${server.address().port}` };
  const config = {
    repo,
    concurrency: 1,
    policy: { test: 'sh test/run.sh >"$RELAY_REPORT"', report: 'tap', tests: ['test/**'] },
    worker: agent,
    planner: { ...agent },
    reviewer: { agent: 'command', run: REVIEWER },
    prices: { m: { input: 10, output: 100 } },
  };
  write(join(home, 'relay.yaml'), stringify(config));
}

try {
  await setUp();
  await approve('promoted');
  await relay('daemon', '--until-idle');
  await relay('merge', 'promoted');
  await relay('promote');

  await relay('plan', 'Half built');
  await relay('program', 'approve', 'half-built', ...SIGNED);
  await relay('daemon', '--until-idle');

  await killedAt('after 1 plan_requested', 'plan', 'Delayed plan');
  await relay('thread', 'new', 'delayed-thread', '--drive', 'both', '--goal', 'Stock it.', '--base', 'main');
  await approve('suspended');
  await relay('daemon', '--until-idle');

  // The fifth step is the grading, after prepare, baseline, work and import.
  await approve('killed');
  await killedAt('after 5 step_started', 'daemon', '--until-idle');
  await relay('thread', 'new', 'killed-thread', '--drive', 'both', '--goal', 'Stock it.', '--base', 'main');
  await killedAt('after 2 thread_driving', 'thread', 'wait', 'killed-thread');

  // The last command to open the database, so its log has been folded in.
  console.error((await relay('verify')).stdout);
  const packing = ['-c', '--numeric-owner', '--sort=name', ...LEFT_OUT.map((path) => `--exclude=${path}`), '-C', dir];
  const packed = await execa('tar', [...packing, 'home', 'repo', 'agent', 'key', 'key.pub'], {
    encoding: 'buffer',
    stripFinalNewline: false,
  });
  const tar = Buffer.from(packed.stdout);
  const leak = [checkout, `${homedir()}/`].find((path) => tar.includes(path));
  if (leak) throw new Error(`The home holds "${leak}".`);
  writeFileSync(target, gzipSync(tar, { level: 9 }));
  console.error(`Wrote ${target}.`);
} finally {
  server.close();
  rmSync(dir, { recursive: true, force: true });
}
