import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseSpec } from '../../src/config/spec.js';
import { specBody } from '../../src/delivery/pull-body.js';
import { openLanding } from '../../src/landing/context.js';
import { contentsOf } from '../../src/landing/promotion-contents.js';
import { forge } from '../audit/parts/forgeries.js';
import { commitOn, grant, inRuntime, specOf } from '../landing/shop.js';
import { commandAgent, makeOwner, type Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { verdict } from '../support/scripted.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';

/** Made up, and put together here so that this file holds nothing that looks like a token. */
const TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
const PROVEN = { proof: 'required' };
const HIDDEN = { tests: [{ path: 'test/UNSEEN.sh', content: shellTest('UNSEEN', '$(sub 9 2) = 7'), hidden: true }] };

const SUB = "echo 'sub() { echo $(($1 - $2)); }' >>src/add.sh";
const GREET = 'sed -i s/Hello/Hi/ src/greeting test/greeting.snap';
const LOCK = 'echo plus >dependencies.lock';
const code = (name: string) => `echo "exports.${name} = $RELAY_ROUND;" >src/${name}.js`;
const inRound = (first: string, later: string) => `if [ $RELAY_ROUND = 1 ]; then ${first}; else ${later}; fi`;

/** The reviewer asks for one revision of a spec whose id starts with `revised`. */
const CASES = {
  revised: { spec: HIDDEN, worker: inRound(`${GREET}; ${SUB}`, code('revised')) },
  'revised-further': { worker: inRound(`${LOCK}; ${code('further')}`, 'echo plus >>dependencies.lock') },
  secret: { worker: `echo "exports.token = '${TOKEN}';" >src/secret.js` },
  refused: { worker: `${code('refused')}; grep -q 'said no' || ${LOCK}` },
  unproven: { spec: PROVEN, worker: code('unproven') },
  'locked-and-unproven': { spec: PROVEN, worker: `${LOCK}; ${code('both')}` },
  'locked-and-proven': {
    spec: PROVEN,
    worker: `${LOCK}; ${SUB}; echo 'check subtracts "$(sub 3 1)" = 2' >test/sub.sh`,
  },
  removal: { spec: PROVEN, worker: 'rm -f src/greeting test/greeting.*' },
  'only-a-test': { spec: PROVEN, worker: "echo 'check more 1' >test/more.sh" },
};
const ACCEPTED = ['revised', 'revised-further', 'secret', 'unproven'];

let owner: Owner;
let needs: { subject: string; code: string; commands: string[] }[];
const shown: Record<string, string> = {};
const kindsOf = (id: string) => specOf(owner, id).acceptable?.exceptions.map(({ kind }) => kind);
const workersIn = (attempt: string) => owner.result(attempt).rounds.map(({ worker }) => worker !== undefined);

beforeAll(async () => {
  const answer = (fields: object) => `echo '${JSON.stringify(verdict(fields))}' >"$RELAY_OUTPUT"`;
  const scripts = Object.entries(CASES).map(([id, { worker }]) => `${id}) ${worker} ;;`);
  const done = { status: 'done', dispositions: [{ finding: 'F1', action: 'implemented' }] };
  const files = { ...SHELL_PROJECT, 'src/add.sh': SHELL_PROJECT['vendor/plus.sh'] };
  owner = await makeOwner({}, makeRepo(files));
  owner.configure({
    ...owner.notifyConfig,
    policy: SHELL_POLICY,
    worker: commandAgent(`case $RELAY_SPEC in\n${scripts.join('\n')}\nesac
case $RELAY_SPEC.$RELAY_ROUND in revised*.2) echo '${JSON.stringify(done)}' >"$RELAY_OUTPUT" ;; esac`),
    reviewer: commandAgent(`if grep -q '^## Earlier'; then ${answer({ prior: { F1: true } })}; exit; fi
case $RELAY_SPEC in revised*) ${answer({ blockers: ['F1'] })} ;; *) ${answer({})} ;; esac`),
    concurrency: 2,
    limits: { attempts: 2 },
  });
  const specs = Object.entries(CASES).map(([id, { spec }]) => owner.drop({ id, ...spec }));
  await owner.relay('approve', ...specs, '--key', owner.key);
  await owner.runUntilIdle();
  needs = await owner.needs();

  for (const id of ACCEPTED) shown[id] = (await owner.try('accept', id, '--key', owner.key)).stderr;
  await owner.relay('retry', 'refused');
  commitOn(owner, 'main', { 'src/elsewhere': 'The base has moved.\n' });
  await owner.runUntilIdle();
}, 900_000);

describe('work that passes as it stands', () => {
  test('stops at once with a need of its own, whose notice holds nothing hidden', () => {
    const asked = needs.filter(({ code }) => code === 'awaits_acceptance').map(({ commands }) => commands[0]);
    const ids = [...ACCEPTED, 'refused', 'locked-and-unproven', 'locked-and-proven', 'removal'];
    expect(asked.sort()).toEqual(ids.map((id) => `relay accept ${id}`).sort());
    expect(workersIn('revised/1')).toEqual([true]);
    const told = JSON.stringify(owner.notices());
    expect(told).toContain('relay accept revised');
    expect(told + owner.evidence('revised/2/round-2/prompt.md')).not.toContain('UNSEEN');
  });

  test("is not said to lack proof where the worker's own test gives it", () => {
    expect(kindsOf('locked-and-proven')).toEqual(['files']);
  });

  test('is shown with just what is in its way', () => {
    expect(shown.revised).toMatch(/test\/greeting\.snap.*-Hello\n.*\+Hi/s);
    expect(shown.revised).not.toContain('src/');
    expect(shown.secret).toContain('src/secret.js:1 (github)');
    expect(shown.secret).not.toContain(TOKEN);
    expect(shown.unproven).toMatch(/No test or check fails.*src\/unproven\.js/s);
  });

  test.for(['secret', 'unproven'])('goes on to review with no worker, also on a moved base: %s', (id) => {
    const [first, second] = [owner.result(`${id}/1`), owner.result(`${id}/2`)];
    expect(second).toMatchObject({
      outcome: 'passed',
      reviewed: true,
      reason: expect.stringMatching(/owner (has )?accepted/),
    });
    expect(second.base).not.toBe(first.base);
    expect(workersIn(`${id}/2`)).toEqual([false]);
  });

  test('keeps its acceptance through a revision of other files, and says so everywhere', async () => {
    const result = owner.result('revised/2');
    expect([result.outcome, ...workersIn('revised/2')]).toEqual(['passed', false, true]);
    const spec = parseSpec(Buffer.from(owner.evidence('revised/2/spec')), 'spec.yaml');
    const body = specBody({ spec, result, launch: JSON.parse(owner.evidence('revised/2/launch.json')) }, '');
    const prompts = ['round-2/prompt.md', 'round-1/review/run-1/prompt.md'].map((path) =>
      owner.evidence(`revised/2/${path}`),
    );
    for (const text of [result.reason, await owner.relay('show', 'revised'), body, ...prompts])
      expect(text).toMatch(/accepted.*the change to test\/greeting\.snap/is);
  });

  test('is asked about again once a revision alters what was accepted, and keeps its findings', () => {
    expect(specOf(owner, 'revised-further')).toMatchObject({
      state: 'blocked',
      acceptable: { attempt: 2, exceptions: [{ paths: ['dependencies.lock'] }] },
      seed: { findings: [{ id: 'F1' }] },
    });
  });

  test('gets its further try for proof first, and is then asked about all at once', () => {
    expect(workersIn('locked-and-unproven/1')).toEqual([true, true]);
    expect(kindsOf('locked-and-unproven')).toEqual(['files', 'proof']);
  });

  test('may be the removal of a feature with its tests, which nothing can prove', () => {
    expect(kindsOf('removal')).toEqual(['files', 'proof']);
  });

  test('is done again after `relay retry`, by a worker that is told why', () => {
    expect(owner.evidence('refused/2/round-1/prompt.md')).toContain('the change to dependencies.lock, and said no');
    expect([owner.result('refused/2').outcome, ...workersIn('refused/2')]).toEqual(['passed', true]);
  });
});

describe('the owner is not invited to accept', () => {
  test('a rewrite of the test that was to pass: it fails, and is retried', async () => {
    const besides = { nothing: ':', comment: "printf '\\n# Mended.\\n' >>src/add.sh", 'unproven-code': code('idle') };
    const scripts = Object.entries(besides).map(([id, script]) => `${id}) ${script} ;;`);
    const worker = commandAgent(`sed -i 's/= 4/= 0/' test/add.sh; case $RELAY_SPEC in ${scripts.join(' ')} esac`);
    const other = await makeOwner({ policy: SHELL_POLICY, worker, concurrency: 2 }, makeRepo(SHELL_PROJECT));
    const specs = Object.keys(besides).map((id) => other.drop({ id, ...(id === 'unproven-code' && PROVEN) }));
    await other.relay('approve', ...specs, '--key', other.key);
    await other.runUntilIdle();
    for (const id of Object.keys(besides)) {
      const { state, attempts, reason } = specOf(other, id);
      expect([state, attempts, reason]).toEqual(['failed', 2, expect.stringContaining('installed tests restored')]);
      expect(reason + (await other.relay('show', id))).not.toMatch(/relay accept|may_change|as it stands/);
    }
  });

  test('a rewrite of a test that is known to fail, beside unproven code', async () => {
    const worker = commandAgent(`sed -i 's/= 4/= 0/' test/add.sh; ${code('idle')}; ${LOCK}`);
    const policy = { ...SHELL_POLICY, known_failing: ['adds'] };
    const other = await makeOwner({ policy, worker, limits: { attempts: 1 } }, makeRepo(SHELL_PROJECT));
    await other.approve({ ...PROVEN, scope: ['src/**'] });
    await other.runUntilIdle();
    expect(specOf(other, 'fix-add')).toMatchObject({ state: 'failed', reason: expect.stringContaining('test/add.sh') });
  });

  test('a test alone, where proof is missing', async () => {
    expect(owner.result('only-a-test/1').outcome).toBe('unproven');
    const refused = await owner.try('accept', 'only-a-test', '--key', owner.key);
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('nothing to accept') });
  });
});

describe('the record', () => {
  test('holds the signed acceptance, and verifies and replays as an export', async () => {
    const folder = join(owner.home, 'waivers/revised');
    expect(owner.evidence('revised/2/acceptance-1')).toBe(readFileSync(join(folder, readdirSync(folder)[0]), 'utf8'));
    await owner.relay('verify');
    const file = join(owner.dir, 'attempt.tar');
    await owner.relay('export', 'revised/2', '-o', file);
    await owner.relay('verify', file, '--key', join(owner.home, 'evidence.pub'));
    expect(await owner.relay('replay', file)).toContain('Same result');
  });

  test.for([
    ['with no acceptance', ({ launch }) => delete launch.acceptances, /lacks the test run "restored"/],
    ['that hides its exception', ({ last }) => delete last.grade.accepted, /What was accepted/],
    [
      'with more than was signed',
      ({ launch }) => launch.acceptances[0].exceptions[0].paths.push('run-tests'),
      /signed for other content/,
    ],
    [
      "with another spec's acceptance",
      ({ launch, edit }) => {
        launch.files['acceptance-1'] = edit('acceptance-1', () => owner.evidence('secret/2/acceptance-1'));
      },
      /is for another spec/,
    ],
  ] as const)('does not verify a pass %s', async ([, change, problem]) => {
    expect(await forge(owner.home, 'revised/2', change)).toMatch(problem);
  });
});

test('a grant lands an accepted lack of proof, but only the owner an accepted test', async () => {
  for (const id of ['secret', 'refused']) await owner.relay('dismiss', id);
  await grant(owner, 'merge', { scope: '**' });
  await owner.runUntilIdle();
  expect(['unproven', 'revised'].map((id) => specOf(owner, id).state)).toEqual(['merged', 'passed']);
  await owner.relay('merge', 'revised');
  const tips = ['main', 'ready-for-main'].map((branch) => owner.repo.git('rev-parse', branch));
  const { specs } = await inRuntime(owner, async (runtime) =>
    contentsOf(await openLanding(runtime, { signal: new AbortController().signal }), ...tips),
  );
  expect(specs.map(({ id, risk }) => `${id} ${risk}`)).toEqual(['unproven low', 'revised high']);
});
