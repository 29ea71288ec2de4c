import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { modelAgent, planOf } from '../jobs/kinds.js';
import { commitOn, configureShop, grant, job, saying } from '../landing/shop.js';
import { plannerOf } from '../planning/planner.js';
import { listen } from '../support/listen.js';
import { startModelServer } from '../support/model-server.js';
import { commandAgent, type Owner } from '../support/owner.js';
import { scriptedAgent, verdict } from '../support/scripted.js';
import { inStore, until } from '../support/watch.js';

interface Situation {
  code: string;
  subject: string;
  detail: string;
  /** Leaves the shop so that one run of the daemon ends with the need. */
  arrange(owner: Owner): Promise<unknown>;
  /** What the need's detail asks for, before its command. */
  mend?(owner: Owner): unknown;
  /** Only the daemon finds out that it has gone. */
  found?: true;
}

const ASKING = saying({ status: 'blocked', question: 'Which shelf?' });
const STOCKING = commandAgent('echo full >src/one');
const REVIEWER = scriptedAgent(({ env, verdict }) => verdict({ criteria: env.RELAY_STEP === 'brief' ? 5 : 1 }));

async function passed(owner: Owner) {
  await owner.approve(job('a'));
  await owner.runUntilIdle();
}

async function merged(owner: Owner) {
  await passed(owner);
  await owner.relay('merge', 'a');
}

async function planned(owner: Owner, answer: object, config = {}) {
  configureShop(owner, { planner: saying(answer), worker: STOCKING, reviewer: REVIEWER, ...config });
  await owner.try('plan', 'p');
}

async function approvedPlan(owner: Owner, answer: object, config = {}, ...flags: string[]) {
  await planned(owner, answer, config);
  await owner.relay('program', 'approve', 'p', '--key', owner.key, ...flags);
}

function thread(owner: Owner, worker: object) {
  configureShop(owner, { worker });
  return owner.relay('thread', 'new', 't', '--drive', 'both', '--goal', 'Stock it.');
}

function untilNeeded(owner: Owner, code: string) {
  return until(async () => (await owner.needs()).some((need) => need.code === code), `a need with the code ${code}`);
}

function withCheckpoint() {
  const { spec, ...plan } = planOf('one');
  const slices = [{ spec, checkpoint: 'Look at one.' }];
  return { ...plan, brief: { end_state: 'Full.', non_goals: ['Docs'], decisions: ['sh'], falsifier: 'Look.', slices } };
}

/** Every way in which work can come to need the owner while the daemon is healthy. */
export const SITUATIONS: Record<string, Situation> = {
  'a spec is not valid': {
    ...{ code: 'invalid', subject: 'spec:a', detail: 'goal' },
    arrange: async (owner) => writeFileSync(join(owner.home, 'inbox/a.yaml'), 'id: a\n'),
  },
  'a provider asks for a long wait': {
    ...{ code: 'awaits_provider', subject: 'spec:a', detail: '429', found: true },
    async arrange(owner) {
      const limited = { status: 429, headers: { 'retry-after': '3600' } };
      const server = await startModelServer(() =>
        server.calls.length === 1 ? limited : { say: 'echo full >src/stock' },
      );
      owner.env.ANTHROPIC_API_KEY = 'made-up-key-4471';
      configureShop(owner, { worker: modelAgent(server.url) });
      await owner.approve(job('a'));
    },
  },
  'a spec is not approved': {
    ...{ code: 'unapproved', subject: 'spec:a', detail: 'approv' },
    arrange: async (owner) => owner.drop(job('a')),
  },
  'an approval has expired': {
    ...{ code: 'approval_expired', subject: 'spec:a', detail: 'expired' },
    async arrange(owner) {
      await owner.relay('approve', owner.drop(job('a')), '--key', owner.key, '--expires', '1s');
      const expiry = Date.now() + 1000;
      await until(() => Date.now() > expiry);
    },
  },
  'a worker asks': {
    ...{ code: 'question', subject: 'spec:a', detail: 'Which shelf?' },
    arrange(owner) {
      configureShop(owner, { worker: ASKING });
      return owner.approve(job('a'));
    },
  },
  'a worker and a reviewer disagree': {
    ...{ code: 'question', subject: 'spec:a', detail: 'F1' },
    arrange(owner) {
      const worker = scriptedAgent(({ fs, round }) => {
        fs.writeFileSync('src/a', 'a');
        return { status: 'done', dispositions: round > 1 ? [{ finding: 'F1', action: 'declined', note: 'No.' }] : [] };
      });
      const reviewer = scriptedAgent(({ round, verdict }) =>
        verdict(round === 1 ? { blockers: ['F1'] } : { prior: { F1: false } }),
      );
      configureShop(owner, { worker, reviewer, limits: { review_rounds: 5 } });
      return owner.approve(job('a'));
    },
  },
  'work passes but for a change to an installed test': {
    ...{ code: 'awaits_acceptance', subject: 'spec:a', detail: 'test/run.sh' },
    arrange: (owner) => owner.approve(job('a', 'echo a=1 >src/a.sh; echo : >>test/run.sh', { proof: 'none' })),
  },
  'a worker is killed too often': {
    ...{ code: 'blocked', subject: 'spec:a', detail: 'limits.interruptions' },
    arrange(owner) {
      configureShop(owner, { worker: commandAgent('kill -KILL $$'), limits: { interruptions: 0 } });
      return owner.approve(job('a'));
    },
  },
  'a spec is out of attempts': {
    ...{ code: 'failed', subject: 'spec:a', detail: 'chang' },
    arrange(owner) {
      configureShop(owner, { limits: { attempts: 1 } });
      return owner.approve(job('a', 'true'));
    },
  },
  'depends_on is misspelt': {
    ...{ code: 'dependency', subject: 'spec:b', detail: 'no spec has that id' },
    arrange: (owner) => owner.approve(job('b', undefined, { depends_on: ['aa'] })),
  },
  'depends_on is circular': {
    ...{ code: 'dependency', subject: 'spec:a', detail: 'a → b → a' },
    async arrange(owner) {
      await owner.approve(job('a', undefined, { depends_on: ['b'] }));
      await owner.approve(job('b', undefined, { depends_on: ['a'] }));
    },
  },
  'a dependency is cancelled': {
    ...{ code: 'dependency', subject: 'spec:b', detail: 'a, which is cancelled' },
    async arrange(owner) {
      await owner.approve(job('a'));
      await owner.approve(job('b', undefined, { depends_on: ['a'] }));
      await owner.relay('cancel', 'a');
    },
  },
  'a dependency is not merged': {
    ...{ code: 'awaits_merge', subject: 'spec:b', detail: 'a, which has passed' },
    async arrange(owner) {
      await owner.approve(job('a'));
      await owner.approve(job('b', undefined, { depends_on: ['a'] }));
    },
  },
  'a launch fails': {
    ...{ code: 'cannot_launch', subject: 'spec:a', detail: 'trunk' },
    async arrange(owner) {
      await owner.approve(job('a'));
      owner.repo.git('branch', '-m', 'trunk');
    },
    mend: (owner) => owner.repo.git('branch', '-m', 'main'),
    found: true,
  },
  'evidence cannot be written': {
    ...{ code: 'cannot_record', subject: 'spec:a', detail: 'result.json' },
    async arrange(owner) {
      await owner.approve(job('a'));
      await owner.killedAt('after 1 step_started', 'daemon', '--until-idle');
      mkdirSync(join(owner.home, 'evidence/a/1/result.json/in-the-way'), { recursive: true });
      inStore(owner, (store) => store.apply('a', { type: 'cancel_requested' }));
    },
    mend: (owner) => rmSync(join(owner.home, 'evidence/a/1/result.json'), { recursive: true }),
    found: true,
  },
  'relay/ID is deleted': {
    ...{ code: 'cannot_merge', subject: 'spec:a', detail: 'relay/a was deleted' },
    async arrange(owner) {
      await passed(owner);
      owner.repo.git('branch', '-D', 'relay/a');
    },
    found: true,
  },
  'ready-for-main is left checked out': {
    ...{ code: 'cannot_merge', subject: 'spec:a', detail: 'checked out' },
    async arrange(owner) {
      owner.repo.git('switch', '-qc', 'ready-for-main');
      await grant(owner, 'launch,merge');
      owner.drop(job('a'));
    },
    found: true,
  },
  'a plan is drafted': {
    ...{ code: 'plan_drafted', subject: 'plan:p', detail: 'drafts' },
    arrange: (owner) => planned(owner, planOf('one')),
  },
  'a plan is blocked': {
    ...{ code: 'plan_blocked', subject: 'plan:p', detail: 'Which shelf?' },
    arrange: (owner) =>
      planned(
        owner,
        {},
        { planner: plannerOf(['YOUR ANSWER', planOf('one')], ['', { status: 'blocked', question: 'Which shelf?' }]) },
      ),
  },
  'a plan is at a checkpoint': {
    ...{ code: 'plan_checkpoint', subject: 'plan:p', detail: 'Look at one.' },
    arrange: (owner) => approvedPlan(owner, withCheckpoint()),
  },
  "a plan's result is rejected": {
    ...{ code: 'plan_rejected', subject: 'plan:p', detail: 'fault F9' },
    arrange: (owner) => approvedPlan(owner, planOf('one'), { acceptor: saying(verdict({ blockers: ['F9'] })) }),
    mend: (owner) => configureShop(owner),
  },
  "a plan's slice is not merged": {
    ...{ code: 'awaits_merge', subject: 'plan:p', detail: 'one, which has passed' },
    arrange: (owner) => approvedPlan(owner, planOf('one'), {}, '--no-merge'),
  },
  "a plan's slice is taken out of the inbox": {
    ...{ code: 'dependency', subject: 'plan:p', detail: 'one, which is gone' },
    async arrange(owner) {
      await approvedPlan(owner, planOf('one'));
      await owner.needs();
      rmSync(join(owner.home, 'inbox/one.yaml'));
    },
  },
  "a thread's agent asks": {
    ...{ code: 'thread_question', subject: 'thread:t', detail: 'Which shelf?' },
    arrange: (owner) => thread(owner, ASKING),
  },
  "a thread's agent fails": {
    ...{ code: 'thread_escalated', subject: 'thread:t', detail: 'could not take its turn' },
    arrange: (owner) => thread(owner, commandAgent('exit 1')),
  },
  'a thread has passed': {
    ...{ code: 'thread_passed', subject: 'thread:t', detail: 'passed' },
    arrange: (owner) => thread(owner, STOCKING),
  },
  'a branch is reset': {
    ...{ code: 'history_rewritten', subject: 'branches', detail: 'ready-for-main no longer contains' },
    async arrange(owner) {
      await merged(owner);
      owner.repo.git('branch', '-f', 'ready-for-main', 'main');
    },
  },
  'a promote grant does not cover the work': {
    ...{ code: 'cannot_land', subject: 'promotion', detail: 'does not cover default risk' },
    async arrange(owner) {
      await merged(owner);
      commitOn(owner, 'ready-for-main', { 'src/mine': 'by hand\n' });
      await grant(owner, 'promote');
    },
  },
  'main is checked out': {
    ...{ code: 'fast_forward', subject: 'promotion', detail: 'main' },
    async arrange(owner) {
      await merged(owner);
      await grant(owner, 'promote');
    },
    found: true,
  },
  'a grant has expired': {
    ...{ code: 'grant_expired', subject: 'grant:night', detail: 'no longer lets Relay merge' },
    async arrange(owner) {
      const terms = ['--scope', 'src/**', '--risk', 'low', '--gates', 'merge', '--expires', '1s'];
      await owner.relay('grant', 'night', ...terms, '--key', owner.key);
      await untilNeeded(owner, 'grant_expired');
    },
  },
  "a plan's grant has expired": {
    ...{ code: 'grant_expired', subject: 'grant:program-p.1', detail: 'no longer lets Relay merge' },
    async arrange(owner) {
      await approvedPlan(owner, planOf('one'), {}, '--expires', '2s');
      await untilNeeded(owner, 'grant_expired');
    },
  },
  "a team's policy is not signed": {
    ...{ code: 'policy_unsigned', subject: 'policy', detail: 'is not signed' },
    async arrange(owner) {
      owner.repo.commit({ 'team.yaml': 'policy: { test: make }\n' });
      configureShop(owner, { policy: { file: 'team.yaml' } });
    },
  },
  'labelled issues cannot be read': {
    ...{ code: 'cannot_take_issues', subject: 'intake', detail: '403', found: true },
    async arrange(owner) {
      const { url } = await listen(({ headers }, response) =>
        response.writeHead(headers.authorization === 'token made-up-mended' ? 200 : 403).end('[]'),
      );
      owner.env.GITEA_TOKEN = 'made-up-token';
      configureShop(owner, { forge: { kind: 'gitea', url, repo: 'keeper/shop', intake: 'relay' } });
    },
    mend: (owner) => Object.assign(owner.env, { GITEA_TOKEN: 'made-up-mended' }),
  },
  'the owner has paused': {
    ...{ code: 'paused', subject: 'daemon', detail: 'paused' },
    arrange: (owner) => owner.relay('pause'),
  },
  'the daemon is in quarantine': {
    ...{ code: 'quarantined', subject: 'daemon', detail: 'watchdog' },
    arrange: async (owner) => inStore(owner, (store) => store.append('watchdog', 'quarantined', {})),
  },
};
