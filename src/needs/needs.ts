import { type Home, homeProblem } from '../config/home.js';
import { followerOf } from '../jobs/lease.js';
import { pendingExaminations } from '../landing/examination-state.js';
import type { Grant } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import type { Need } from '../model/need.js';
import { type Plan, planSubject, slicesOf } from '../model/plan.js';
import { planNeed } from '../model/plan-need.js';
import { type AccountCause, isAccountCause, type Suspension } from '../model/setback.js';
import { counted, shellQuote } from '../model/text.js';
import { isDriven, type Thread, threadSubject } from '../model/thread.js';
import { draftFolderIn } from '../planning/draft-folder.js';
import { livePlans, rejectedPlans } from '../planning/journal.js';
import { grantNameOf, hasStep } from '../planning/program.js';
import { isQuarantined, pausedByOwner } from '../store/pause.js';
import { type ProviderWait, providerWaits } from '../store/provider-waits.js';
import type { Store } from '../store/store.js';
import { openThreads } from '../threads/journal.js';
import { expiredGrantNeed, hasExpired, statedGrants } from './grants.js';
import { awaitedNeed, type SpecView, specNeed } from './specs.js';

const LONG_WAIT_MS = 15 * 60_000;

/** Why the daemon has stopped starting work by itself. */
export interface DaemonPause {
  code: AccountCause | 'bad_config' | 'unfit';
  detail: string;
}

/** Undefined: no daemon is running. */
export type DaemonView = { pauses: DaemonPause[] } | undefined;

/** All that needs the owner, the widest first. `status`, the dashboard and notices render this one list. */
export function needsOf(home: Home, store: Store, daemon: DaemonView): Need[] {
  const grants = statedGrants(home);
  const merging = daemon !== undefined && grants.some((grant) => grant.gates.includes('merge') && !hasExpired(grant));
  const view: SpecView = { home, merging, lookup: store.lookup() };
  const [plans, threads] = [livePlans(store), openThreads(store)];
  const specs = [...store.specs(['blocked', 'failed', 'unapproved', 'invalid', 'waiting']), ...store.stuckMerges()];
  return [
    ...pauseNeeds(store, daemon?.pauses ?? []),
    ...(daemon ? [] : unattendedNeeds(home, store, plans, threads)),
    ...store.foundNeeds(),
    ...providerWaits(store).flatMap(providerNeed),
    ...grants.filter((grant) => !grant.specs && hasExpired(grant)).map((grant) => expiredGrantNeed(home, grant)),
    ...[...plans, ...rejectedPlans(store)].map(
      (plan) =>
        planNeed({ ...plan, folder: plan.folder && draftFolderIn(home, plan.folder) }) ?? sliceNeed(view, grants, plan),
    ),
    ...threads.map(threadNeed),
    ...specs.map((record) => specNeed(view, record)),
  ].filter((need) => need !== undefined);
}

function pauseNeeds(store: Store, pauses: DaemonPause[]): Need[] {
  const need = (code: Need['code'], detail: string): Need => ({
    subject: 'daemon',
    code,
    detail,
    commands: ['relay resume'],
  });
  return [
    ...pauses.map(({ code, detail }) => ({ ...need(code, detail), ...(!isAccountCause(code) && { commands: [] }) })),
    ...(pausedByOwner(store) ? [need('paused', 'You have paused Relay, so nothing starts or lands.')] : []),
    ...(isQuarantined(store)
      ? [need('quarantined', 'The daemon did not stay up, so the watchdog starts it no more.')]
      : []),
  ];
}

/** Relay goes on trying. But a long wait may be for a mistyped address, or a server that nobody has started. */
function providerNeed({ spec, reason, since, until }: ProviderWait): Need[] {
  if (until - since < LONG_WAIT_MS) return [];
  const detail = `${reason} Relay goes on trying, and holds the other specs that would call it. You can name another agent in relay.yaml.`;
  return [{ subject: specSubject(spec), code: 'awaits_provider', detail, commands: ['relay resume'] }];
}

/** With no daemon: work that no process is running. */
function unattendedNeeds(home: Home, store: Store, plans: Plan[], threads: Thread[]): Need[] {
  const problem = homeProblem(home);
  if (problem) return [{ subject: 'daemon', code: 'unfit', detail: problem, commands: [] }];
  const idle = [
    ...store
      .specs(['queued', 'running'])
      .map(({ id, open }) => ({ subject: specSubject(id), suspension: open?.suspension })),
    ...plans.filter((plan) => hasStep(store, plan)).map(({ id, run }) => ({ subject: planSubject(id), ...run })),
    ...threads
      .filter((thread) => isDriven(thread) && !thread.solo)
      .map(({ name, run }) => ({ subject: threadSubject(name), ...run })),
    ...pendingExaminations(store).filter(({ request }) => request.by === 'daemon'),
  ].filter(({ subject }) => !store.isHeld(subject) && !store.isHeld(followerOf(subject)));
  if (idle.length === 0) return [];
  const stuck = idle.map(({ suspension }) => suspension).find(pausesHome);
  const detail = `No daemon is running, and ${counted(idle.length, 'job')} would use one.`;
  return [
    {
      subject: 'daemon',
      code: stuck?.cause ?? 'no_daemon',
      detail: stuck ? `${stuck.reason} ${detail}` : detail,
      commands: ['relay daemon'],
    },
  ];
}

function pausesHome(
  suspension: Suspension | null | undefined,
): suspension is Suspension & { cause: AccountCause | 'unfit' } {
  return isAccountCause(suspension?.cause) || suspension?.cause === 'unfit';
}

function sliceNeed(view: SpecView, grants: Grant[], plan: Plan): Need | undefined {
  if (plan.phase !== 'running') return undefined;
  const unmerged = slicesOf(plan.frozen)
    .map(({ spec }) => spec.id)
    .filter((id) => view.lookup(id)?.state !== 'merged');
  const grant = grants.find(({ name }) => name === grantNameOf(plan));
  if (grant && hasExpired(grant) && unmerged.length > 0)
    return expiredGrantNeed(view.home, grant, `relay program approve ${plan.id}`);
  const wanted = awaitedNeed(view, unmerged, `relay program cancel ${plan.id}`);
  return wanted && { subject: planSubject(plan.id), ...wanted };
}

function threadNeed({ name, state, reason, pass, seats }: Thread): Need | undefined {
  const subject = threadSubject(name);
  const close = `relay thread close ${shellQuote(name)} --as owner`;
  if (state === 'open') {
    const passed = pass && seats.producer?.driven;
    return passed
      ? {
          subject,
          code: 'thread_passed',
          detail: 'The work has passed its review.',
          commands: [close, `${close} --abandon`],
        }
      : undefined;
  }
  const decide = `relay thread turn ${shellQuote(name)} --kind decision --text 'YOUR DECISION'`;
  const code = state === 'paused' ? 'thread_question' : 'thread_escalated';
  return { subject, code, detail: reason ?? '', commands: [...(pass ? [close] : []), decide, `${close} --abandon`] };
}
