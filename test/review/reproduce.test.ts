import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parseSpec } from '../../src/config/spec.js';
import { specBody } from '../../src/delivery/pull-body.js';
import { forge } from '../audit/parts/forgeries.js';
import { MARKUP, startDashboard } from '../support/dashboard.js';
import { makeOwner, type Owner } from '../support/owner.js';
import { makeRepo } from '../support/repo.js';
import { scriptedAgent } from '../support/scripted.js';
import { SHELL_POLICY, SHELL_PROJECT, shellTest } from '../support/shell-project.js';
import { tempDir } from '../support/temp.js';

let owner: Owner;
let weather: string;

/** It multiplies until round 3, and says each time that it has mended everything. */
const worker = scriptedAgent(({ fs, round, prompt }) => {
  fs.writeFileSync('src/add.sh', `add() { echo $(($1 ${round < 3 ? '*' : '+'} $2)); } # ${round}\n`);
  const ids = [...prompt.matchAll(/"id": "(\w+)"/g)].map(([, id]) => id);
  return { status: 'done', dispositions: ids.map((finding) => ({ finding, action: 'implemented' })) };
});

/** It raises a blocker for each of the spec's commands, and calls them all resolved at the next look. */
const reviewer = (commands: Record<string, string[]>) =>
  scriptedAgent(({ env, prompt, verdict, data, sh }) => {
    sh('touch LEFT-BY-REVIEWER');
    const own = data[env.RELAY_SPEC ?? 'mended'];
    const ids = own.map((_, index) => `F${index + 1}`);
    if (prompt.includes('## Waived')) return verdict();
    if (prompt.includes('## Earlier')) return verdict({ prior: Object.fromEntries(ids.map((id) => [id, true])) });
    const answer = verdict({ blockers: ids });
    return { ...answer, findings: answer.findings.map((one, index) => ({ ...one, reproduce: own[index] })) };
  }, commands);

const reviews = (attempt: string) => owner.result(attempt).rounds.map(({ review }) => review);
const results = ({ reproductions }) => reproductions.map(({ result }) => result);

beforeAll(async () => {
  const mount = tempDir();
  chmodSync(mount, 0o755);
  weather = join(mount, 'weather');
  writeFileSync(weather, 'fair', { mode: 0o644 });
  const commands = {
    mended: [`. ./built/add.sh; echo "gives $(add 2 3)"; [ $(add 2 3) = 5 ] # ${MARKUP}`],
    hopeless: ['false'],
    unshown: [`ls . test; grep -q fair ${weather}`, 'no-such-program', 'if then'],
  };
  owner = await makeOwner(
    {
      policy: { ...SHELL_POLICY, build: 'mkdir -p built && cp src/add.sh built/' },
      worker,
      reviewer: reviewer(commands),
      sandbox: { mounts: [mount] },
      limits: { review_rounds: 5 },
    },
    makeRepo(SHELL_PROJECT),
  );
  const tests = [{ path: 'test/HIDDEN.sh', content: shellTest('secretly', '$(add 2 2) = 4'), hidden: true }];
  for (const id of Object.keys(commands)) await owner.approve({ id, ...(id === 'unshown' && { tests }) });
  await owner.runUntilIdle();
});

test("a blocker stays open against the reviewer's word until its command passes on the build", () => {
  expect(reviews('mended/1').map((review) => [review.verdict, ...results(review), review.upheld])).toEqual([
    ['revise', 'reproduces', undefined],
    ['revise', 'reproduces', ['F1']],
    ['pass', 'does_not_reproduce', undefined],
  ]);
  expect(JSON.parse(owner.evidence('mended/1/round-2/review/run-1/answer.json')).verdict).toBe('pass');
});

test("the worker, the next reviewer, the owner and the pull request get Relay's own observation", async () => {
  expect(owner.evidence('mended/1/round-1/review/run-1/prompt.md')).toContain('exits non-zero while the fault');
  for (const prompt of ['round-2/prompt.md', 'round-2/review/run-1/prompt.md'])
    expect(owner.evidence(`mended/1/${prompt}`)).toMatch(/"F1" reproduces the fault \(exit status 1\).*gives 6/s);

  const dashboard = await startDashboard(owner);
  const headers = { authorization: `Bearer ${dashboard.searchParams.get('token')}` };
  const page = await (await fetch(`${dashboard.origin}/specs/mended/1`, { headers })).text();
  const spec = parseSpec(Buffer.from(owner.evidence('mended/1/spec')), 'spec.yaml');
  const launch = JSON.parse(owner.evidence('mended/1/launch.json'));
  const body = specBody({ spec, launch, result: owner.result('mended/1') }, '');
  for (const shown of [await owner.relay('show', 'mended'), body])
    expect(shown).toMatch(/reproduces the fault.*does not reproduce the fault/s);
  // The page has the latest round first.
  expect(page).toMatch(/does not reproduce the fault.*reproduces the fault/s);
  expect(page).not.toContain(MARKUP);
});

test('a command that passes or cannot run lifts no veto, and sees nothing hidden or left by the reviewer', () => {
  const [first, second] = reviews('unshown/1');
  expect([first.verdict, ...results(first)]).toEqual([
    'revise',
    'does_not_reproduce',
    'could_not_run',
    'could_not_run',
  ]);
  expect(first.reproductions[0].output).toContain('greeting.snap');
  expect(first.reproductions[0].output).not.toMatch(/HIDDEN|LEFT-BY/);
  expect(second.verdict).toBe('pass');
});

test('a command that can never pass goes to the owner, whose waiver closes it', async () => {
  expect(reviews('hopeless/1')).toHaveLength(3);
  const [need] = await owner.needs();
  expect(need).toMatchObject({ subject: 'spec:hopeless', detail: expect.stringContaining('command still fails') });
  await owner.paste(need.commands[1]);
  await owner.runUntilIdle();
  expect(owner.result('hopeless/2').outcome).toBe('passed');
  await owner.relay('verify');
});

test.each([
  [
    'a result that the run does not give',
    (review) => Object.assign(review.reproductions[0], { result: 'could_not_run' }),
    /its run gives reproduces/,
  ],
  ['a command that was not run', (review) => delete review.reproductions, /does not record each/],
  ["the reviewer's bare word", (review) => Object.assign(review, { verdict: 'pass' }), /recorded as pass/],
])('verify finds %s', async (_name, change, problem) => {
  expect(await forge(owner.home, 'mended/1', ({ result }) => change(result.rounds[1].review))).toMatch(problem);
});

test('replay runs the commands again', async () => {
  expect(await owner.relay('replay', 'mended/1')).toContain('Same result');
  writeFileSync(weather, 'foul');
  const { result, tests } = JSON.parse((await owner.try('replay', 'unshown/1', '--json')).stdout);
  expect([result, ...tests]).toMatchObject([
    'different',
    { run: 'review 1', test: 'the command of F1', recorded: 'does_not_reproduce', replayed: ['reproduces'] },
    { run: 'review 2' },
  ]);
});

test("`relay review` holds the owner's own work to the command too", async () => {
  const review = async (sign: string) => {
    writeFileSync(join(owner.repo.dir, 'src/add.sh'), `add() { echo $(($1 ${sign} $2)); }\n`);
    return JSON.parse((await owner.try('review', '--json')).stdout);
  };
  expect((await review('*')).fix_brief).toContain('gives 6');
  expect((await review('/')).verdict).toBe('revise');
  expect((await review('+')).verdict).toBe('pass');
});
