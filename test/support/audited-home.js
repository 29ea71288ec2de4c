// Makes a real home with each kind of attempt and record, through the built CLI. scripts/make-fixtures.js uses it too.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';

const RELAY_BIN = join(import.meta.dirname, '../../dist/cli/main.js');

/** In `sandbox.env`, and printed by the worker. */
export const SECRET = 'made-up-secret-0451';

const testOf = (name, call, expected) =>
  `require('node:test')('${name}', () => require('node:assert').equal(require('../src/add').${call}, ${expected}));\n`;

const PROJECT = {
  'src/add.js': 'exports.add = (a, b) => a - b;\n',
  'test/add.test.js': testOf('adds', 'add(2, 2)', 4),
};

const WORKER = `echo "my token is $SHOP_TOKEN"
case $RELAY_SPEC/$RELAY_ATTEMPT/$RELAY_ROUND in
  cheat/1/1) sed -i 's/, 4)/, 0)/' test/add.test.js; echo '// fixed' >>src/add.js ;;
  revised/1/2) echo '// Adds.' >>src/add.js
    echo '{"status":"done","dispositions":[{"finding":"F1","action":"implemented"}]}' >"$RELAY_OUTPUT" ;;
  *) sed -i 's/a - b/a + b/' src/add.js ;;
esac`;

const SEEN = { basis: 'read', checked: ['the diff'], criteria: [{ index: 0, met: true, evidence: 'seen' }] };
const FINDING = { id: 'F1', severity: 'blocker', file: 'src/add.js', line: 1, claim: 'No comment.', observed: 'none' };
const PASS = { ...SEEN, verdict: 'pass', findings: [], prior: [] };
const say = (answer) => `echo '${JSON.stringify(answer)}' >"$RELAY_OUTPUT"`;

const REVIEWER = `case $RELAY_SPEC/$RELAY_ROUND in
  revised/1) ${say({ ...PASS, verdict: 'revise', findings: [FINDING] })} ;;
  revised/2) ${say({ ...PASS, prior: [{ id: 'F1', resolved: true, evidence: 'commented' }] })} ;;
  *) ${say(PASS)} ;;
esac`;

const POLICY = {
  test: 'node --test --test-reporter=junit --test-reporter-destination="$RELAY_REPORT"',
  report: 'junit',
  tests: ['test/**'],
};

const HIDDEN = {
  tests: [{ path: 'test/hidden.test.js', content: testOf('adds more', 'add(20, 22)', 42), hidden: true }],
  checks: [{ run: `node -p 'require("./src/add").add(1, 2)'`, stdout: '3\n', hidden: true }],
};

/**
 * cheat/1 weakens a test and fails, and cheat/2 passes and is merged. revised/1 has two rounds and hidden tests.
 * granted/1 launches under a grant, and submitted/1 was built elsewhere. The thread `talk` is closed with a receipt.
 */
export async function makeAuditedHome(dir) {
  const [repo, home, key] = ['repo', 'home', 'key'].map((name) => join(dir, name));
  const env = { PATH: process.env.PATH, HOME: dir, RELAY_HOME: home };
  const run = async (program, ...args) => (await execa(program, args, { cwd: repo, env, extendEnv: false })).stdout;
  const relay = (...args) => run(process.execPath, RELAY_BIN, ...args);
  const git = (...args) => run('git', '-c', 'user.name=Owner', '-c', 'user.email=owner@example.com', ...args);
  const write = (path, content) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  };
  const commit = async (files) => {
    for (const [path, content] of Object.entries(files)) write(join(repo, path), content);
    await git('add', '-A');
    await git('commit', '-qm', 'Change');
  };
  const drop = (id, fields) => {
    const spec = { id, goal: 'add() adds.', done: ['add(2, 2) is 4'], risk: 'default', scope: ['src/**', 'test/**'] };
    return write(join(home, 'inbox', `${id}.yaml`), stringify({ ...spec, ...fields }));
  };
  const approve = (id, fields) => relay('approve', drop(id, fields), '--key', key);

  mkdirSync(repo);
  await run('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-C', 'owner@example.com', '-f', key);
  await git('init', '-q', '-b', 'main');
  await commit(PROJECT);
  await relay('init', '--repo', repo, '--signer', `${key}.pub`);
  const agents = { worker: { agent: 'command', run: WORKER }, reviewer: { agent: 'command', run: REVIEWER } };
  const sandbox = { env: { SHOP_TOKEN: SECRET } };
  write(join(home, 'relay.yaml'), stringify({ repo, concurrency: 1, sandbox, policy: POLICY, ...agents }));

  await git('switch', '-qc', 'mine');
  await commit({ 'src/add.js': 'exports.add = (a, b) => b + a;\n' });
  await approve('submitted');
  await relay('submit', 'submitted', '--commit', 'mine');

  await approve('cheat');
  await approve('revised', HIDDEN);
  await relay('grant', 'small', '--scope', 'src/**', '--risk', 'low', '--gates', 'launch', '--key', key);
  drop('granted', { risk: 'low', scope: ['src/**'], goal: 'add() adds up.' });
  await relay('daemon', '--until-idle');

  await relay('thread', 'new', 'talk', '--as', 'producer', '--goal', 'add() adds.', '--base', 'main');
  await relay('thread', 'join', 'talk', '--as', 'critic');
  const turn = (as, input) =>
    relay('thread', 'turn', 'talk', '--as', as, '--file', write(join(dir, 'turn.json'), JSON.stringify(input)));
  const next = { task: 'Review it.', acceptance: ['add(2, 2) is 4'] };
  await turn('producer', { kind: 'plan', text: 'Add, not subtract.', verified: { ran: ['node --test'] }, next });
  await turn('critic', { kind: 'review', review: PASS });
  await relay('thread', 'close', 'talk', '--as', 'producer');

  await relay('merge', 'cheat');
  return { repo, home, key, env, relay };
}
