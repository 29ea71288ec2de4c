import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { readStatus } from '../../src/index.js';
import { type ModelServer, startModelServer } from '../support/model-server.js';
import { Owner } from '../support/owner.js';
import { TestRepo } from '../support/repo.js';
import { tempDir } from '../support/temp.js';
import { journalOf } from '../support/watch.js';

// Work that an earlier version left unfinished must go on in every later one. The archive is never made again:
// scripts/make-unfinished-fixture.js shows what it holds. Its keys guard nothing else, and its approvals last 100 years.
const ARCHIVE = join(import.meta.dirname, '../fixtures/unfinished.tar.gz');
const PLANS = ['half-built', 'delayed-plan'];
const THREADS = ['delayed-thread', 'killed-thread'];

let owner: Owner;
let model: ModelServer;

const json = async (...args: string[]) => JSON.parse(await owner.relay(...args, '--json'));
const plans = () => Promise.all(PLANS.map((id) => json('program', 'show', id)));
const threads = () => Promise.all(THREADS.map((name) => json('thread', 'status', name)));
const specs = async () =>
  Object.fromEntries(
    (await readStatus(owner.home)).specs.map(({ id, state, attempts }) => [id, `${state} ${attempts}`]),
  );
const entriesOf = (id: string, wanted: string) => journalOf(owner, id).filter(({ type }) => type === wanted);

beforeAll(async () => {
  const dir = tempDir();
  const unpack = (to: string, ...names: string[]) =>
    execFileSync('tar', ['-xzf', ARCHIVE, '--no-same-owner', '-C', to, ...names]);
  owner = new Owner(new TestRepo(join(dir, 'repo')));
  unpack(dir, 'repo', 'agent');
  unpack(owner.dir, 'home', 'key', 'key.pub');
  owner.env.ANTHROPIC_API_KEY = 'made-up-key-7969';
  model = await startModelServer(() => ({}));

  const file = join(owner.home, 'relay.yaml');
  const config = parse(readFileSync(file, 'utf8'));
  config.repo = owner.repo.dir;
  // The changelog's upgrade step: this work brings no tests, and what is launched from now on would need proof.
  config.policy.proof = 'none';
  for (const agent of [config.worker, config.planner])
    Object.assign(agent, { bin: join(dir, 'agent/cli'), base_url: model.url });
  writeFileSync(file, stringify(config));
});

test('the home opens and verifies, with its work as it was left', async () => {
  expect(await json('verify')).toMatchObject({ ok: true, attempts: 2, records: 12 });
  expect(await specs()).toEqual({
    promoted: 'merged 1',
    'half-built-one': 'merged 1',
    'half-built-two': 'waiting 0',
    suspended: 'queued 1',
    killed: 'queued 1',
  });
  expect(await plans()).toMatchObject([{ state: 'checkpoint' }, { state: 'queued' }]);
  expect(await threads()).toMatchObject([
    { state: 'open', turns: 2, turn: 'producer' },
    { state: 'open', turns: 1, turn: 'reviewer' },
  ]);
});

test('a daemon takes up each attempt, plan and thread where it stopped, and pays for nothing twice', async () => {
  await owner.runUntilIdle();
  expect(await specs()).toMatchObject({ suspended: 'passed 1', killed: 'passed 1', 'half-built-two': 'waiting 0' });
  expect(await plans()).toMatchObject([{ state: 'checkpoint' }, { state: 'drafted' }]);
  expect(await threads()).toMatchObject([{ turns: 4, findings: [] }, { turns: 2 }]);

  const steps = (id: string) => entriesOf(id, 'step_started').map(({ data }) => data.step);
  const firstRound = ['prepare', 'baseline', 'work-1', 'import-1', 'grade-1'];
  expect(steps('killed')).toEqual([...firstRound, 'grade-1', 'review-1', 'deliver']);
  expect(steps('suspended').join(' ')).toBe(
    `${firstRound.join(' ')} review-1 work-2 work-2 import-2 grade-2 review-2 deliver`,
  );
  // The agent names its subject and round in each call.
  const runs = model.calls.map(({ raw }) => JSON.parse(raw).system).filter((call) => call.endsWith('/1'));
  expect(runs.sort()).toEqual(['delayed-plan/1/1', 'delayed-thread/2/1', 'suspended/2/1']);
  // A call costs $0.02. The fixture holds three of the suspended attempt's five.
  expect(['killed', 'suspended'].map((id) => owner.result(`${id}/1`).cost.worker.usd)).toEqual([
    expect.closeTo(0.04),
    expect.closeTo(0.1),
  ]);
});

test('all of it reaches its end, main is promoted again, and the home still verifies', async () => {
  for (const name of THREADS) await owner.relay('thread', 'close', name, '--as', 'owner');
  await owner.relay('program', 'approve', 'delayed-plan', '--key', owner.key);
  await owner.runUntilIdle();
  for (const id of PLANS) await owner.relay('program', 'continue', id);
  await owner.runUntilIdle();
  for (const id of ['suspended', 'killed']) await owner.relay('merge', id);
  await owner.relay('promote');

  expect(await plans()).toMatchObject([{ state: 'accepted' }, { state: 'accepted' }]);
  expect(await threads()).toMatchObject([{ state: 'approved' }, { state: 'approved' }]);
  const slices = PLANS.flatMap((id) => [`${id}-one`, `${id}-two`]);
  const merged = [...slices, 'killed', 'promoted', 'suspended'].sort();
  const states = Object.entries(await specs()).map(([id, state]) => `${id} ${state.split(' ')[0]}`);
  expect(states.sort()).toEqual(merged.map((id) => `${id} merged`));
  expect(owner.repo.git('ls-tree', '--name-only', 'main:src').split('\n')).toEqual([...merged, 'stock'].sort());
  expect(owner.repo.git('show', 'main:src/suspended', 'relay-thread/delayed-thread:src/delayed-thread')).toBe(
    'round 2\nround 2',
  );
  expect(await json('verify')).toMatchObject({ ok: true });
});
