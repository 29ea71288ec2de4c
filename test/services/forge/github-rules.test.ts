import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { diagnoseForge } from '../../../src/delivery/diagnose.js';
import { openForge } from '../../../src/delivery/open.js';
import { commitOnce } from '../../../src/git/commit.js';
import { pollIntake } from '../../../src/intake/poll.js';
import { NotYet } from '../../../src/model/errors.js';
import { configureShop, grant, inRuntime, job, specOf } from '../../landing/shop.js';
import { githubSite } from './github-site.js';
import { now, STRANGER } from './github-state.js';
import { hostedShop } from './hosted-shop.js';
import { REQUIRED_CHECK } from './site.js';

const TARGET = 'ready-for-main';

/** A pull request with green CI, and the adapter itself. `arrange` sets GitHub up. */
async function withPull(arrange, work, forgeSettings = {}, config = {}) {
  const site = await githubSite();
  const { owner } = await hostedShop(site, config, forgeSettings);
  arrange(site.github);
  vi.stubEnv('FORGE_TOKEN', site.token);
  onTestFinished(() => void vi.unstubAllEnvs());
  await inRuntime(owner, async (runtime) => {
    const forge = await openForge(runtime);
    const [from] = await forge.tips(TARGET);
    const commit = await commitOnce(runtime.repository, runtime.config.commits, {
      tree: from,
      parents: [from],
      message: 'x',
    });
    await forge.push('relay/x', commit, []);
    const pull = await forge.propose({ head: 'relay/x', target: TARGET, title: 'x', body: '' });
    await site.report(commit, 'success');
    const doctor = async () =>
      (await diagnoseForge(runtime.config, runtime.repository))
        .map(({ level, message, fix }) => `${level}: ${message} ${fix}`)
        .join('\n');
    const merge = () => forge.merge({ pull, commit, from, title: 'x' });
    await work({ ...site, runtime, pull, commit, doctor, merge, ci: () => forge.ci(commit, TARGET, 'relay/x') });
  });
}

const classic =
  (rule: object, token = {}) =>
  (github) => {
    github.guarded.set(TARGET, rule);
    Object.assign(github.token, token);
  };
const ruleset =
  (...rules: object[]) =>
  (github) =>
    github.rulesets.set(TARGET, rules);
const settings = (given: object) => (github) => Object.assign(github.settings, given);
const pullRule = (given: object) => ({
  type: 'pull_request',
  parameters: {
    ...{ dismiss_stale_reviews_on_push: false, require_code_owner_review: false, require_last_push_approval: false },
    ...{ required_review_thread_resolution: false, required_approving_review_count: 0, ...given },
  },
});
const ADMIN = { admin: true };

describe('a token that may bypass the rules', () => {
  test.each([
    ['classic protection', classic({ approvals: 2 }, ADMIN)],
    ['a ruleset', ruleset(pullRule({ required_approving_review_count: 2 }))],
  ])('merges nothing that %s blocks for anyone else', (_name, arrange) =>
    withPull(arrange, async ({ github, pull, merge, review, doctor }) => {
      await review(pull.number, true, '');
      expect(github.refusal(github.pull(pull.number), 'merge'), 'GitHub itself would merge').toBeUndefined();
      await expect(merge()).rejects.toThrow('They require 2 approvals');
      expect(github.mergeCalls).toEqual([]);
      expect(await doctor()).toContain('and 2 approvals');
      await review(pull.number, true, '');
      await merge();
      expect(github.mergeCalls).toEqual([200]);
    }),
  );

  test('is named by doctor, which does not call the branch protected', () =>
    withPull(classic({}, ADMIN), async ({ github, doctor }) => {
      expect(await doctor()).toContain(`warning: ${TARGET} exempts administrators`);
      expect(await doctor()).not.toContain('is protected');
      github.guarded.set(TARGET, { enforceAdmins: true });
      expect(await doctor()).toContain(`${TARGET} is protected`);
    }));

  test('waits until GitHub has worked out whether it can merge, and while a rule that Relay cannot name blocks it', () =>
    withPull(classic({}, ADMIN), async ({ github, pull, commit, merge, report }) => {
      await report(commit, 'pending');
      github.pull(pull.number).unknownFor = 1;
      await expect(merge()).rejects.toBeInstanceOf(NotYet);
      expect(github.mergeCalls).toEqual([]);
    }));
});

describe('merge methods', () => {
  test.each([
    ['no rule', classic({}), 'merge'],
    ['classic linear history, which a writer sees only through GraphQL', classic({ linear: true }), 'squash'],
    ['classic linear history, for an administrator', classic({ linear: true }, ADMIN), 'squash'],
    [
      'a rule that an administrator may not read',
      classic({ linear: true }, { ...ADMIN, lacks: ['administration'] }),
      'squash',
    ],
    ['linear history in a ruleset', ruleset({ type: 'required_linear_history' }), 'squash'],
    ['squash only', settings({ allow_merge_commit: false, allow_rebase_merge: false }), 'squash'],
    ['allowed_merge_methods', ruleset(pullRule({ allowed_merge_methods: ['rebase'] })), 'rebase'],
  ])('with %s, the first call merges', (_name, arrange, method) =>
    withPull(arrange, async ({ github, pull, merge }) => {
      await merge();
      expect([github.pull(pull.number).method, github.mergeCalls]).toEqual([method, [200]]);
    }),
  );

  test.each([
    ['a classic merge queue', classic({ queue: true }, ADMIN), 'has a merge queue', 'has a merge queue'],
    ['a merge queue in a ruleset', ruleset({ type: 'merge_queue' }), 'has a merge queue', 'has a merge queue'],
    ['signed commits', classic({ signed: true }), 'verified signatures', 'Set `commits.sign: true`'],
    [
      'rules that contradict each other',
      ruleset({ type: 'required_linear_history' }, pullRule({ allowed_merge_methods: ['merge'] })),
      'no way to merge',
      'no way to merge',
    ],
  ])('with %s, no call is made, and doctor says why', (_name, arrange, refusal, advice) =>
    withPull(arrange, async ({ github, merge, doctor }) => {
      await expect(merge()).rejects.toThrow(refusal);
      expect(github.mergeCalls).toEqual([]);
      expect((await doctor()).match(/^problem: .*/gm)).toEqual([expect.stringContaining(advice)]);
    }),
  );

  test('signed commits are merged where they are required', () =>
    withPull(
      ruleset({ type: 'required_signatures' }),
      async ({ merge, doctor }) =>
        expect([await merge(), await doctor()]).toEqual([expect.any(String), expect.not.stringContaining('problem')]),
      {},
      { commits: { sign: true } },
    ));

  test('a repository that only squashes takes change after change to one line to main, and not what was reverted there', async () => {
    const site = await githubSite();
    Object.assign(site.github.settings, { allow_merge_commit: false, allow_rebase_merge: false });
    const { owner, runCi, pushTo, files } = await hostedShop(site);
    await grant(owner, 'launch,merge,promote');
    const runUntil = async (branch: string, word: string) => {
      for (let rounds = 0; site.github.git('show', `${branch}:src/stock`) !== word; rounds += 1) {
        if (rounds > 0) await runCi();
        await owner.runUntilIdle();
        expect([rounds < 6, await owner.needs()]).toEqual([true, []]);
      }
    };
    owner.drop(job('one', 'echo one >src/stock'));
    await runUntil('main', 'one');
    const hotfix = await pushTo('main', { 'src/hotfix': '' });
    owner.drop(job('two', 'echo two >src/stock'));
    await runUntil(TARGET, 'two');
    expect(await files(TARGET)).toEqual(['hotfix', 'stock']);

    const revert = site.github.git('commit-tree', `${hotfix}^^{tree}`, '-p', hotfix, '-m', 'Revert');
    site.github.git('update-ref', 'refs/heads/main', revert, hotfix);
    await runUntil('main', 'two');
    expect([await files('main'), await files(TARGET)]).toEqual([['stock'], ['stock']]);
    expect(site.github.mergeCalls).not.toContain(405);
    expect(site.github.git('rev-list', '--merges', 'main', TARGET)).toBe('');
    expect((await owner.status('two')).on_main).toBe(true);
  });
});

describe('checks', () => {
  test.each([[{}], [{ fineGrained: true }]])('the newest run of each counts, for the token %j', (token) =>
    withPull(classic({}, token), async ({ github, commit, report, ci }) => {
      const states = [];
      for (const state of ['cancelled', 'failure', 'pending', 'success']) {
        await report(commit, state);
        states.push((await ci()).state);
      }
      await report(commit, 'failure');
      await report(commit, 'success');
      // The same name in another workflow is another check.
      github.runs.at(-1).workflow = 2;
      expect([...states, (await ci()).state]).toEqual(['waiting', 'red', 'waiting', 'green', 'red']);
    }),
  );

  test('doctor names the token that works', () =>
    withPull(classic({}, { fineGrained: true }), async ({ github, doctor }) => {
      expect(await doctor()).toMatch(/warning: The token cannot read check runs.*classic token/);
      expect(await doctor()).not.toContain('problem');
      github.token.lacks.push('actions', 'contents');
      expect(await doctor()).toMatch(
        /problem: .* cannot push.*\nproblem: The token cannot read the results of CI.*"Actions: read".*classic token/,
      );
    }));

  test('on the free plan, relay.yaml names the required checks and those that may be skipped', () =>
    withPull(
      (github) => Object.assign(github, { isFree: true }),
      async ({ commit, report, ci, merge, doctor }) => {
        expect((await ci()).reason).toBe('CI has not finished: e2e.');
        await report(commit, 'skipped', 'e2e');
        for (const state of ['failure', 'cancelled']) {
          await report(commit, state, 'build');
          expect((await ci()).reason).toContain('A required check was skipped: e2e. Another check has not passed.');
        }
        await report(commit, 'success', 'build');
        expect((await ci()).reason).toBe(`CI is green: ${REQUIRED_CHECK}, e2e (skipped).`);
        expect(await doctor()).toContain(`ok: ${TARGET} requires ${REQUIRED_CHECK}, e2e.`);
        await merge();
      },
      { checks: [REQUIRED_CHECK, 'e2e'], may_skip: 'e2e' },
    ));

  test("a worker gets a failed job's annotations and the end of its log, masked, and the log's host gets no token", async () => {
    const site = await githubSite();
    const { owner, pullFor } = await hostedShop(site);
    await owner.approve(job('pears', 'echo more >>src/pears'));
    await owner.runUntilIdle();
    await site.report((await pullFor('relay/pears')).commit, 'failure');
    const other = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
    const key = ['-----BEGIN OPENSSH PRIVATE', 'KEY-----\nKEY-BODY\n-----END OPENSSH PRIVATE KEY-----'].join(' ');
    const lines = [
      ...['FIRST-LINE', ...Array(20_000).fill('a line that passes'), `token ${site.token}`, `other ${other}`, key],
      ...['\u001b[31mexpected 3 PEARS\u001b[0m', '##[error]Process completed with exit code 1.', 'CLEAN-UP'],
    ];
    Object.assign(site.github.runs.at(-1), {
      annotations: [{ path: 'src/pears', start_line: 4, annotation_level: 'failure', message: 'TOO-FEW' }],
      log: lines.map((line) => `2026-01-01T00:00:00.1234567Z ${line}`).join('\n'),
    });
    await owner.runUntilIdle();

    const prompt = owner.evidence('pears/2/round-1/prompt.md');
    expect(prompt).toMatch(
      /src\/pears:4: TOO-FEW.*\ntoken \[redacted\]\n\[redacted\]\n\[redacted\]\nexpected 3 PEARS\n##\[error\]/s,
    );
    expect(JSON.stringify([prompt, specOf(owner, 'pears')])).not.toMatch(
      new RegExp(`FIRST-LINE|CLEAN-UP|KEY-BODY|${other}|${site.token}`),
    );
    expect(site.logRequests).toEqual([{ authorization: undefined }]);
  });

  test('a starter workflow that runs only for main is a need that names it, and mending it is enough', async () => {
    const site = await githubSite();
    site.github.isFree = true;
    const { owner, pushTo, forge } = await hostedShop(site);
    configureShop(owner, { forge: { ...forge, checks: ['build (20.x)'] } });
    const workflow = (branches: string) => ({
      '.github/workflows/node.js.yml': `on:\n  push:\n    branches: [ "main" ]\n  pull_request:\n    branches: [ ${branches} ]\njobs:\n  build:\n    runs-on: ubuntu-latest\n`,
    });
    await pushTo(TARGET, workflow('"main"'));
    await owner.approve(job('pears'));
    await owner.runUntilIdle();
    const cause = `build (20.x) never starts: .github/workflows/node.js.yml does not run for pull requests into ${TARGET}`;
    expect(await owner.needs()).toMatchObject([{ code: 'cannot_merge', detail: expect.stringContaining(cause) }]);
    expect((await owner.try('doctor', '--quick')).stdout).toContain(cause);

    await pushTo(TARGET, workflow('"main", "ready-*"'));
    await owner.runUntilIdle();
    expect([await owner.needs(), specOf(owner, 'pears').reason]).toEqual([[], 'CI has not finished: build (20.x).']);
  });
});

test.each([[STRANGER], ['labeller[bot]']])('a label that %s applied drafts nothing', (login) =>
  withPull(
    () => {},
    async ({ github, issues, runtime }) => {
      const number = await issues.open('Pears', '');
      await issues.label(number, 'relay');
      const plans = async () => {
        await pollIntake(runtime, runtime.config.forge, new AbortController().signal);
        return runtime.store.entries({ type: 'plan_requested' }).length;
      };
      const [event] = github.issues.get(number).events;
      const { actor } = event;
      event.actor = { login };
      expect([await plans(), await issues.comments(number)]).toEqual([0, []]);
      Object.assign(event, { actor, created_at: now() });
      github.issues.get(number).updated_at = '2099-01-01T00:00:00Z';
      expect(await plans(), 'the same, applied by a writer').toBe(1);
    },
    { intake: 'relay' },
  ),
);
