import { expect, test } from 'vitest';
import { auditProblems, grant, job, specOf } from '../../landing/shop.js';
import { shownTrains } from '../../support/dashboard.js';
import { hostedShop } from './hosted-shop.js';
import { REQUIRED_CHECK, type Site } from './site.js';

const refused = (reason: string) => ({ exitCode: 1, stderr: expect.stringContaining(reason) });

export function forgeSuite(openSite: () => Promise<Site>): void {
  test('one pull request tells a maintainer the story, and only required checks on its commit are green', async () => {
    const site = await openSite();
    const { owner, wire, files } = await hostedShop(site);
    wire.meddle = (write) => (write.endsWith('/pulls') ? 'twice' : undefined);
    const hidden = { checks: [{ run: 'test -f src/pears # HIDDEN', hidden: true }] };
    const file = owner.drop(job('pears', 'env >src/pears', { goal: 'Pears for @keeper; fixes #1.', ...hidden }));
    expect(await owner.relay('run', file, '--key', owner.key)).toMatch(/pulls?\/1/);

    const [{ title, body, commit }, ...others] = await site.pulls();
    expect([others, commit, await site.statuses(commit)]).toEqual([[], specOf(owner, 'pears').commit, ['relay']]);
    expect(body).toMatch(
      /Pears for.*Restored for grading.*pears is in stock.*Verdict: pass.*Cost.*relay verify pears\/1/s,
    );
    expect(title + body).not.toMatch(/@keeper|#1|HIDDEN/);
    expect(await owner.relay('verify', '--checkpoint', /relay-checkpoint:[\w:-]+/.exec(body)[0])).toContain('extends');
    const environment = owner.repo.git('show', 'relay/pears:src/pears');
    expect([environment.includes('RELAY_SPEC'), environment.includes(site.token)]).toEqual([true, false]);

    // More than a page of checks that are not required.
    for (let n = 0; n < 7; n += 1) await site.report(commit, 'success', `optional-${n}`);
    expect(await owner.try('merge', 'pears')).toMatchObject(refused(`CI has not finished: ${REQUIRED_CHECK}`));
    await site.report(commit, 'pending');
    expect(await owner.try('merge', 'pears')).toMatchObject(refused('CI has not finished'));
    await site.report(commit, 'success');
    for (let n = 7; n < 13; n += 1) await site.report(commit, 'failure', `optional-${n}`);
    await owner.relay('merge', 'pears');
    expect([await files('ready-for-main'), await files('main')]).toEqual([['pears', 'stock'], ['stock']]);

    const { findings } = JSON.parse((await owner.try('doctor', '--quick', '--json')).stdout);
    const said = findings.filter(({ topic }) => topic === 'forge').map(({ message }) => message);
    expect(said.join('\n')).toMatch(/can push.*main (accepts|has rules).*CI secrets are exposed/s);
  });

  test("red CI, a maintainer's review and their `/relay revise` each start one revision, on the same pull request", async () => {
    const site = await openSite();
    const { owner, runCi, pullFor } = await hostedShop(site);
    await grant(owner, 'merge');
    await owner.approve(
      job(
        'pears',
        '[ $RELAY_ATTEMPT = 2 ] && echo CLAIM | tee src/one >src/two || { rm -f src/one src/two; echo more >>src/pears; }',
      ),
    );
    await owner.runUntilIdle();
    const { number, commit } = await pullFor('relay/pears');
    await site.report(commit, 'failure', REQUIRED_CHECK, 'LINT-FAILED');
    await owner.runUntilIdle();
    // The first revision fails, and the next is told the same.
    expect(owner.evidence('pears/3/round-1/prompt.md')).toContain('LINT-FAILED');

    await runCi();
    await site.review(number, false, 'RENAME-IT');
    await owner.runUntilIdle();
    expect(owner.evidence('pears/4/round-1/prompt.md')).toContain('RENAME-IT');
    await runCi();
    await owner.runUntilIdle();
    expect(specOf(owner, 'pears')).toMatchObject({
      state: 'passed',
      attempts: 4,
      reason: expect.stringContaining('waits for their approval'),
    });

    await site.review(number, true, 'Good.');
    await site.commentOnLine(number, 'src/pears', 'ON-THIS-LINE', 'maintainer');
    await site.commentOnLine(number, 'src/pears', 'FROM-A-STRANGER', 'stranger');
    await site.issues.comment(number, '/relay revise FROM-A-STRANGER');
    await site.issues.comment(number, '/relay revise ONCE-MORE', 'maintainer');
    await owner.runUntilIdle();
    const asked = owner.evidence('pears/5/round-1/prompt.md');
    expect([asked.includes('ONCE-MORE\n\nsrc/pears:1: ON-THIS-LINE'), asked.includes('STRANGER')]).toEqual([
      true,
      false,
    ]);

    // A comment asks once, and holds nothing back afterwards.
    await runCi();
    await owner.runUntilIdle();
    expect(await site.pulls()).toMatchObject([{ number, state: 'merged', commit: specOf(owner, 'pears').commit }]);
  });

  test('a closed pull request and a foreign head go to the owner, and merges by a person are recognised', async () => {
    const site = await openSite();
    const { owner, runCi, pullFor, pushTo, files, fetch } = await hostedShop(site);
    const ids = ['closed', 'pushed', 'squashed', 'rebased'];
    await owner.relay('approve', ...ids.map((id) => owner.drop(job(id))), '--key', owner.key);
    await owner.runUntilIdle();
    const numberOf = async (id) => (await pullFor(`relay/${id}`)).number;
    await site.close(await numberOf('closed'));
    const foreign = await pushTo('relay/pushed', { 'src/foreign': '' });
    await runCi();
    await site.merge(await numberOf('squashed'), 'squash');
    await site.merge(await numberOf('rebased'), 'rebase');
    await grant(owner, 'merge');
    await owner.runUntilIdle();

    expect(ids.map((id) => `${specOf(owner, id).state}: ${specOf(owner, id).reason}`)).toEqual([
      expect.stringMatching(/^blocked: .*closed without being merged/),
      expect.stringMatching(/^blocked: .*a commit that Relay did not put there/),
      expect.stringMatching(/^merged: .*Relay did not merge it/),
      expect.stringMatching(/^merged: .*Relay did not merge it/),
    ]);
    expect([await files('ready-for-main'), await fetch('relay/pushed')]).toEqual([
      ['rebased', 'squashed', 'stock'],
      foreign,
    ]);
    expect(await site.pulls()).toHaveLength(4);
  });

  test('a train that is red because its base is sends no spec back', async () => {
    const site = await openSite();
    const { owner, runCi, fetch, pushTo } = await hostedShop(site, { concurrency: 1 });
    await owner.relay('approve', ...['a', 'b'].map((id) => owner.drop(job(id))), '--key', owner.key);
    await owner.runUntilIdle();
    await runCi();
    await site.report(await pushTo('ready-for-main', { 'src/broken': '' }), 'failure');
    for (const size of [2, 1]) {
      expect(await owner.try('merge', '--all'), `a train of ${size}`).toMatchObject(refused('CI has not finished'));
      await site.report(await fetch('relay/_train'), 'failure');
    }
    expect(await owner.try('merge', '--all')).toMatchObject(refused('fails without any of this work'));
    expect(['a', 'b'].map((id) => specOf(owner, id).state)).toEqual(['passed', 'passed']);
  });

  test('a train lands once CI is green on exactly its commit, without what CI finds red, and no pull request is left open', async () => {
    const site = await openSite();
    const { owner, runCi, files, fetch, pullFor } = await hostedShop(site, { concurrency: 1 });
    const ids = ['a', 'b', 'red', 'c'];
    await owner.relay('approve', ...ids.map((id) => owner.drop(job(id))), '--key', owner.key);
    await owner.runUntilIdle();
    await runCi();
    expect(await owner.try('merge', '--all')).toMatchObject(refused('CI has not finished'));
    expect(await files('ready-for-main')).toEqual(['stock']);
    expect(await shownTrains(owner, '/')).toEqual(['waiting: a, b, c, red']);

    const green: string[] = [];
    for (let looks = 0; specOf(owner, 'a').state !== 'merged'; looks += 1) {
      const [commit, isRed] = [await fetch('relay/_train'), (await files('relay/_train')).includes('red')];
      await site.report(commit, isRed ? 'failure' : 'success', REQUIRED_CHECK, 'LINT-FAILED');
      if (!isRed) green.push(commit);
      expect(looks, (await owner.try('merge', '--all')).stderr).toBeLessThan(5);
    }
    const train = await pullFor('relay/_train');
    expect([train.state, train.commit, await files('ready-for-main')]).toEqual([
      'merged',
      green.at(-1),
      ['a', 'b', 'c', 'stock'],
    ]);
    expect(await site.statuses(green[0])).not.toContain('relay');
    for (const id of ['b', 'c'])
      expect(await pullFor(`relay/${id}`)).toMatchObject({
        state: 'closed',
        body: expect.stringMatching(new RegExp(`^Relay merged.*/${train.number} `)),
      });
    expect((await site.pulls()).filter(({ state }) => state === 'open')).toMatchObject([{ head: 'relay/red' }]);
    expect(specOf(owner, 'red').seed.feedback).toMatch(/together with a, b.*LINT-FAILED/s);
    expect(await shownTrains(owner, '/trains')).toEqual(['landed: a, b, c', 'passed: a, b', 'ci failed: a, b, c, red']);
    expect(await shownTrains(owner, '/')).toEqual([]);

    expect(await owner.try('revert', 'b')).toMatchObject(refused('CI has not finished'));
    const need = (await owner.needs()).find(({ subject }) => subject === 'spec:b');
    await runCi();
    await owner.paste(need.commands[0]);
    expect((await owner.needs()).map(({ subject }) => subject)).not.toContain('spec:b');
    expect(await files('ready-for-main')).toEqual(['a', 'c', 'stock']);
    expect(JSON.parse(await owner.relay('clean', '--json')).forge_branches).toEqual(['relay/a', 'relay/c']);
    await expect(fetch('relay/c')).rejects.toThrow();
    expect(await auditProblems(owner)).toEqual([]);
  });

  test('a branch that requires no check is a need at once', async () => {
    const site = await openSite();
    const { owner } = await hostedShop(site);
    await site.unprotect('ready-for-main');
    await grant(owner, 'launch,merge');
    owner.drop(job('pears'));
    await owner.runUntilIdle();
    expect(await owner.needs()).toMatchObject([{ code: 'cannot_merge', detail: expect.stringContaining('no check') }]);
  });
}

/** Cases that turn on git's history, and use a forge's API only as the cases above do. */
export function historySuite(openSite: () => Promise<Site>): void {
  test('a file that the maintainer drops from main on the forge never comes back', async () => {
    const site = await openSite();
    const { owner, runCi, pushTo, files, fetch } = await hostedShop(site);
    const clean = await fetch('main');
    const leak = await pushTo('main', { 'src/leak': 'secret' });
    await owner.paste(`git push -q ${site.remote} ${leak}:refs/heads/ready-for-main`);
    await grant(owner, 'launch,merge');
    owner.drop(job('pears'));
    const settle = async (rounds: number) => {
      for (let round = 0; round < rounds; round += 1) await owner.runUntilIdle().then(runCi);
    };
    const unprotected = async (branch: string, rewrite: () => Promise<unknown>) => {
      await site.unprotect(branch);
      await rewrite();
      await site.protect(branch);
    };
    await settle(2);
    expect(await files('ready-for-main')).toEqual(['leak', 'pears', 'stock']);

    await unprotected('main', () => owner.paste(`git push -qf ${site.remote} ${clean}:refs/heads/main`));
    await grant(owner, 'promote', { risk: 'low,default' });
    await settle(2);
    expect([await fetch('main'), await owner.needs()]).toMatchObject([clean, [{ code: 'history_rewritten' }]]);

    expect(await owner.try('rebuild')).toMatchObject(refused('The rebuilt branch is relay/_rebuilt'));
    const forced = `git push -qf ${site.remote} ${await fetch('relay/_rebuilt')}:refs/heads/ready-for-main`;
    await unprotected('ready-for-main', () => owner.paste(forced));
    await owner.relay('rebuild');
    await settle(4);
    expect([await files('main'), await owner.needs()]).toEqual([['pears', 'stock'], []]);
  });

  test("the forge's tips are the truth: a moved base is rebuilt, and a moved main comes in through CI", async () => {
    const site = await openSite();
    const { owner, runCi, pullFor, pushTo, files, fetch } = await hostedShop(site);
    const moved = await pushTo('ready-for-main', { 'src/early': '' });
    await owner.approve(job('pears'));
    await owner.runUntilIdle();
    expect(owner.result('pears/1').base).toBe(moved);
    await runCi();
    await pushTo('ready-for-main', { 'src/late': '' });
    expect(await owner.try('merge', 'pears')).toMatchObject(refused('CI has not finished'));
    expect(owner.result('pears/2')).toMatchObject({ outcome: 'passed', reviewed: true });
    await runCi();
    await owner.relay('merge', 'pears');

    await pushTo('main', { 'src/hotfix': '' });
    expect(await owner.try('promote')).toMatchObject(refused('CI has not finished'));
    await runCi();
    await owner.runUntilIdle();
    expect((await pullFor('relay/_main')).state).toBe('merged');
    await site.report(await fetch('ready-for-main'), 'pending');
    expect(await owner.try('promote')).toMatchObject(refused('CI has not finished'));
    await runCi();
    await site.merge((await pullFor('ready-for-main')).number, 'squash');
    expect(await owner.relay('promote')).toContain('has nothing that main lacks');

    await owner.approve(job('plums'));
    await owner.runUntilIdle();
    await runCi();
    await owner.relay('merge', 'plums');
    await site.report(await fetch('ready-for-main'), 'pending');
    expect(await owner.try('promote')).toMatchObject(refused('CI has not finished'));
    await runCi();
    expect(await owner.relay('promote')).toContain('is promoted to main by the owner');
    expect(await files('main')).toEqual(['early', 'hotfix', 'late', 'pears', 'plums', 'stock']);
  });
}

export function afterPassSuite(openSite: () => Promise<Site>): void {
  test('revise updates the pull request, a checkout follows the promotion, and a revert that a person squashes is recognised', async () => {
    const site = await openSite();
    const { owner, runCi, pullFor } = await hostedShop(site);
    await owner.relay('run', owner.drop(job('a', 'echo more >>src/a')), '--key', owner.key);
    await owner.relay('revise', 'a', 'Once more.', '--key', owner.key);
    await owner.runUntilIdle();
    expect([owner.repo.git('show', 'relay/a:src/a'), await site.pulls()]).toMatchObject([
      'more\nmore',
      [{ state: 'open', commit: specOf(owner, 'a').commit }],
    ]);
    await runCi();
    await owner.relay('merge', 'a');
    // Where the forge made a merge commit, CI has still to run on that.
    await owner.try('promote', '--update-checkout');
    await runCi();
    expect(await owner.relay('promote', '--update-checkout')).toContain('is up to date');
    expect([owner.repo.git('show', 'HEAD:src/a'), owner.repo.git('status', '--porcelain')]).toEqual(['more\nmore', '']);
    expect(await owner.try('revert', 'a')).toMatchObject(refused('CI has not finished'));
    await runCi();
    await site.merge((await pullFor('relay/_revert')).number, 'squash');
    await owner.runUntilIdle();
    expect([specOf(owner, 'a').reason, await owner.needs()]).toEqual([expect.stringContaining('It was reverted'), []]);
  });
}
