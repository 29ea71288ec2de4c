import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attemptJob } from '../../src/attempt/job.js';
import { refreshInbox } from '../../src/daemon/inbox.js';
import { examinationJobs } from '../../src/landing/examination-job.js';
import { pollDeliveries } from '../../src/landing/poll.js';
import { lastRecord } from '../../src/landing/records.js';
import { planJob } from '../../src/planning/job.js';
import { knownPlan } from '../../src/planning/journal.js';
import { requestPlan } from '../../src/planning/request.js';
import { threadJob } from '../../src/threads/job.js';
import { knownThread } from '../../src/threads/journal.js';
import { commitOn, grant, inRuntime, job } from '../landing/shop.js';
import { answering } from '../support/model-server.js';
import { verdict } from '../support/scripted.js';
import { tempDir } from '../support/temp.js';

/** In the place of a vendor's CLI: it runs what the model says, and calls again for as long as that is AGAIN. */
const CLI = `#!/usr/bin/env node
const body = JSON.stringify({ model: 'm', messages: [], tools: [{ name: 'Bash' }] });
(async () => {
  for (;;) {
    const reply = await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body });
    if (!reply.ok) process.exit(1);
    const [{ text }] = (await reply.json()).content;
    if (text === 'AGAIN') continue;
    require('node:child_process').execSync(text);
    return console.log(JSON.stringify({ type: 'result' }));
  }
})();
`;

/** An agent whose model is the scripted server at `url`. A call costs $0.20 at PRICES. */
export function modelAgent(url: string) {
  const bin = join(tempDir(), 'cli');
  writeFileSync(bin, CLI, { mode: 0o755 });
  return { agent: 'claude', bin, base_url: url };
}

export const PRICES = { m: { input: 100, output: 1000 } };

/** A planner's answer for the shop: one spec, with its check. */
export function planOf(id: string) {
  const checks = [{ run: `test -f src/${id}` }];
  return { status: 'planned', goal: 'Stock it.', done: ['It is stocked.'], spec: { ...job(id), risk: 'low', checks } };
}

/**
 * Every kind of job, in the shop. `role` is the agent that it runs, and `say` what makes that agent succeed. `begin`
 * gives it work under a name, `cancel` is the owner's way to end that, and `outcome` is where it stands.
 */
export const KINDS = {
  attempt: {
    role: 'worker',
    spender: 'worker',
    say: 'echo full >src/stock',
    async begin(owner, name) {
      await owner.approve(job(name));
      await inRuntime(owner, refreshInbox);
    },
    job: attemptJob,
    cancel: (owner, name) => owner.relay('cancel', name),
    outcome: ({ store }, name) => `${store.spec(name).state} ${store.spec(name).attempts}`,
    outcomes: { done: 'passed 1', cancelled: 'cancelled 1', timeout: 'failed 1' },
  },
  plan: {
    role: 'planner',
    spender: 'plan',
    say: answering(planOf('one')),
    begin: (owner, name) => inRuntime(owner, (runtime) => requestPlan(runtime, name)),
    job: (runtime, name) => planJob(runtime, name),
    cancel: (owner, name) => owner.relay('program', 'cancel', name),
    outcome: ({ store }, name) => (knownPlan(store, name).waiting ? 'blocked' : knownPlan(store, name).phase),
    outcomes: { done: 'drafted', cancelled: 'cancelled', timeout: 'blocked' },
  },
  thread: {
    role: 'worker',
    spender: 'thread',
    say: 'echo full >src/stock',
    begin: (owner, name) => owner.relay('thread', 'new', name, '--drive', 'both', '--goal', 'Stock it.'),
    job: threadJob,
    cancel: (owner, name) => owner.relay('thread', 'close', name, '--as', 'owner', '--abandon'),
    outcome: ({ store }, name) => (knownThread(store, name).pass ? 'passed' : knownThread(store, name).state),
    outcomes: { done: 'passed', cancelled: 'abandoned', timeout: 'escalated' },
  },
  examination: {
    role: 'reviewer',
    spender: 'promotion',
    say: answering(verdict()),
    async begin(owner, name) {
      commitOn(owner, 'ready-for-main', { [`src/${name}`]: 'by hand\n' });
      await grant(owner, 'promote', { risk: 'low,default' });
      await poll(owner);
    },
    job: (runtime) => examinationJobs(runtime)[0],
    async cancel(owner) {
      rmSync(join(owner.home, 'grants/promote.grant'));
      await poll(owner);
    },
    async outcome(runtime) {
      const withdrawn = runtime.store.last({ subject: 'promotion:checks' }).type === 'examination_withdrawn';
      return withdrawn
        ? 'withdrawn'
        : (await lastRecord(runtime, { kind: 'promotion', name: 'checks' })).details.verdict;
    },
    outcomes: { done: 'passed', cancelled: 'withdrawn', timeout: 'unanswered' },
  },
};

function poll(owner) {
  return inRuntime(owner, (runtime) => pollDeliveries(runtime, new AbortController().signal));
}
