import { expect, test } from 'vitest';
import { attemptJob } from '../../src/attempt/job.js';
import { examinationJobs } from '../../src/landing/examination-job.js';
import { needsOf } from '../../src/needs/needs.js';
import { planJobs } from '../../src/planning/job.js';
import { livePlans } from '../../src/planning/journal.js';
import { requestPlan } from '../../src/planning/request.js';
import { threadJobs } from '../../src/threads/job.js';
import { openThreads } from '../../src/threads/journal.js';
import { planOf } from '../jobs/kinds.js';
import { auditProblems, commitOn, grant, inRuntime, job, makeShop, saying, specOf, stockOn } from '../landing/shop.js';
import { commandAgent, type Owner } from '../support/owner.js';
import { FULL } from '../support/sample.js';
import { snapshot } from '../support/snapshot.js';
import { inStore } from '../support/watch.js';

const STOCKING = commandAgent('echo full >src/one');

/** A side effect follows each of these. After any other entry, a kill only repeats the one before the next. */
const INTENTS = [
  'step_started',
  'delivering',
  'record_sealed',
  'rebuilding',
  'examining',
  'train_offered',
  'plan_running',
  'thread_driving',
];

/** Each leaves work that one run of the daemon, or of `command`, finishes. `ending` is what must not depend on a crash. */
const STORIES = {
  'a rebuild, a merge and a promotion': {
    async begin() {
      const owner = await makeShop();
      await owner.approve(job('a'));
      await owner.runUntilIdle();
      commitOn(owner, 'main', { 'src/later': 'by hand\n' });
      await grant(owner, 'merge,promote');
      return owner;
    },
    reaches: ['reseeded', 'merged', 'examining', 'record_sealed'],
    ending: (owner) => [
      stockOn(owner, 'main'),
      owner.repo.git('rev-list', '--count', 'main'),
      specOf(owner, 'a').state,
    ],
    expected: [['a', 'later', 'stock'], '3', 'merged'],
  },
  'a train with a culprit': {
    async begin() {
      const owner = await makeShop({ concurrency: 1 });
      const specs = [
        // No test of the repository would find the culprit again.
        job('a', undefined, { checks: [{ run: 'test -f src/a && ! grep -qr RIVAL src', hidden: true }] }),
        job('b'),
        job('c', 'test -f src/c && echo c >src/c || echo RIVAL >src/c'),
      ];
      await owner.relay('approve', ...specs.map((spec) => owner.drop(spec)), '--key', owner.key);
      await owner.runUntilIdle();
      await grant(owner, 'merge');
      return owner;
    },
    reaches: ['examining', 'train_offered', 'merged', 'blamed', 'train_ended'],
    // From there on it is an attempt like any other.
    upTo: 'attempt_started',
    // The others repeat a kill at the same point for another member, or within an examination.
    only: FULL
      ? undefined
      : ['before 1 blamed', 'after 1 train_offered', 'before 1 merged', 'before 2 merged', 'before 1 train_ended'],
    ending: (owner) => [
      stockOn(owner, 'ready-for-main'),
      owner.repo.git('rev-list', '--count', 'ready-for-main'),
      ['a', 'b', 'c'].map((id) => specOf(owner, id).state),
      owner.repo.git('show', 'ready-for-main:src/c'),
    ],
    expected: [['a', 'b', 'c', 'stock'], '4', ['merged', 'merged', 'merged'], 'c'],
  },
  'relay rebuild': {
    async begin() {
      const owner = await makeShop();
      commitOn(owner, 'main', { 'src/leak': 'secret\n' });
      await owner.relay('run', owner.drop(job('a')), '--key', owner.key);
      await owner.relay('merge', 'a');
      await grant(owner, 'merge');
      owner.repo.git('branch', '-f', 'main', 'main^');
      return owner;
    },
    command: ['rebuild'],
    reaches: ['rebuilding', 'unmerged', 'history_dropped'],
    // From there on it is the story above.
    upTo: 'reseeded',
    ending: (owner) => [stockOn(owner, 'ready-for-main'), specOf(owner, 'a').state],
    expected: [['a', 'stock'], 'merged'],
  },
  'a plan, up to its drafts': {
    async begin() {
      const owner = await makeShop({ planner: saying(planOf('one')) });
      await inRuntime(owner, (runtime) => requestPlan(runtime, 'p'));
      return owner;
    },
    reaches: ['plan_proposed', 'plan_drafted'],
    ending: (owner) => inStore(owner, (store) => livePlans(store).map(({ phase, drafts }) => [phase, drafts.length])),
    expected: [['drafted', 1]],
  },
  "a plan's acceptance": {
    async begin() {
      const owner = await makeShop({ planner: saying(planOf('one')), worker: STOCKING });
      await owner.relay('plan', 'p');
      await owner.relay('program', 'approve', 'p', '--key', owner.key, '--no-merge');
      await owner.runUntilIdle();
      await owner.relay('merge', 'one');
      return owner;
    },
    reaches: ['plan_accepted'],
    ending: (owner) =>
      inStore(owner, (store) => store.entries({ type: 'plan_accepted' }).map(({ data }) => data.acceptance.verdict)),
    expected: ['pass'],
  },
  'a thread': {
    async begin() {
      const owner = await makeShop({ worker: STOCKING });
      await owner.relay('thread', 'new', 't', '--drive', 'both', '--goal', 'Stock it.');
      return owner;
    },
    reaches: ['thread_driving', 'thread_turn'],
    ending: (owner) => [
      inStore(owner, (store) => openThreads(store).map(({ turns, pass }) => [turns.length, Boolean(pass)])),
      stockOn(owner, 'relay-thread/t'),
    ],
    expected: [[[2, true]], ['one', 'stock']],
  },
};

/** Unfinished subjects that have no work for a daemon, and are not on the owner's list either. */
function stalled(owner: Owner) {
  return inRuntime(owner, async (runtime) => {
    const { home, store } = runtime;
    const specs = store.specs(['invalid', 'unapproved', 'waiting', 'queued', 'running', 'blocked', 'failed']);
    specs.push(...store.specs(['passed']).filter(({ remerge }) => remerge));
    const unfinished = [
      // A plan speaks for the slices that it holds.
      ...specs.filter(({ holds }) => !holds.plan).map(({ id }) => `spec:${id}`),
      ...livePlans(store).map(({ id }) => `plan:${id}`),
      ...openThreads(store).map(({ name }) => `thread:${name}`),
    ];
    const jobs = [...specs.map(({ id }) => attemptJob(runtime, id)), ...planJobs(runtime), ...threadJobs(runtime)];
    const attended = [...jobs.filter((one) => one.state()), ...needsOf(home, store, undefined)];
    const left = [...jobs, ...examinationJobs(runtime)].filter((one) => one.state()).map(({ subject }) => subject);
    return { left, silent: unfinished.filter((subject) => !attended.some((one) => one.subject === subject)) };
  });
}

test.each(Object.entries(STORIES))(
  'a kill at any journal entry of %s changes nothing in its ending',
  {
    timeout: 20 * 60_000,
  },
  async (_name, story) => {
    const owner = await story.begin();
    const after = inStore(owner, (store) => store.head().seq);
    const restore = snapshot(owner);
    const { command = ['daemon', '--until-idle'] } = story;
    await owner.relay(...command);
    // The kill points are whatever an undisturbed run journals.
    const entries = inStore(owner, (store) => store.entries({ after }));
    const types = entries.map(({ type }) => type);
    expect(types).toEqual(expect.arrayContaining(story.reaches));
    expect(story.ending(owner)).toEqual(story.expected);

    for (const [index, { type, data }] of entries.entries()) {
      if (type === story.upTo) break;
      // The other steps of an attempt have a sweep of their own.
      if (data.step && data.step !== 'rebuild') continue;
      for (const when of FULL || INTENTS.includes(type) ? ['before', 'after'] : ['before']) {
        const where = `${when} ${types.slice(0, index + 1).filter((other) => other === type).length} ${type}`;
        if (story.only?.includes(where) === false) continue;
        restore();
        expect((await owner.killedAt(where, ...command)).signal, where).toBe('SIGKILL');
        expect((await stalled(owner)).silent, where).toEqual([]);
        if (story.command) await owner.relay(...command);
        await owner.runUntilIdle();
        expect(story.ending(owner), where).toEqual(story.expected);
        expect(await stalled(owner), where).toEqual({ left: [], silent: [] });
        expect(await auditProblems(owner), where).toEqual([]);
      }
    }
  },
);
