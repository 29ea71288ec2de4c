import type { Patchset } from '../attempt/latest-work.js';
import { baseAt, type Tips } from '../delivery/base.js';
import { addedByHand, replaceable } from '../delivery/branch.js';
import type { Ci, Pull } from '../delivery/forge.js';
import { holdsChange } from '../delivery/history.js';
import { acceptedTips, isOrdinaryRefusal } from '../delivery/known-tips.js';
import { withLease } from '../jobs/lease.js';
import type { Config } from '../model/config.js';
import { explain, Refusal } from '../model/errors.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';
import { shellQuote } from '../model/text.js';
import { sendBack, standingBlame } from './blame.js';
import { BRANCHES_LEASE, type By, demandUnpaused, InProgress, type Landing, notGreen } from './context.js';
import { demandCovered } from './covered.js';
import { land } from './land.js';
import { note, noteTrouble } from './merge-status.js';
import { crossedNote, recordFound, recordMerged, recordMergedPull } from './merged.js';
import { loadPassed, mergeGrant, type Passed, staleGates, Unreviewed } from './passed.js';
import { knownPull } from './propose.js';
import { isOutdated, mergeSeries, OUTDATED, publish } from './publish.js';
import type { Granted } from './records.js';
import { describeClearance, sealClearance, subjectOf } from './records.js';
import { askedBy, reseed, reviseIfAsked } from './revise.js';

export interface Intent {
  /** Absent: only open the pull request, and hear what has become of it. */
  by?: By;
  /** Another spec's rebuild is under way, and one of the two would be wasted. */
  behind?: string;
  /** The work that the owner asked to merge. */
  covers?: Patchset;
  /** Stop short of merging, since other work may go with it. */
  gather?: boolean;
}

export type Progress =
  | { kind: 'merged' | 'rebuilding' | 'published' }
  | { kind: 'ready'; passed: Passed; grant?: Granted }
  /** `ended`: nothing more can happen to it without the owner. `ungranted`: nor without a new grant. */
  | { kind: 'refused' | 'ended' | 'ungranted'; why: Refusal };

/** Takes a spec's passed work as far toward being merged as it can go now. Each step is harmless to repeat. */
export async function advance(landing: Landing, id: string, intent: Intent): Promise<Progress> {
  const { store } = landing;
  const unlessRunning = (): void => {
    const record = store.spec(id) as SpecRecord;
    if (record.open) throw notPassed(record);
  };
  return noting(
    landing,
    id,
    withLease(landing, specSubject(id), () => step(landing, id, intent), unlessRunning),
  );
}

/** The same, for a caller that holds the spec's lease. */
export function advanceHeld(landing: Landing, id: string, intent: Intent): Promise<Progress> {
  return noting(landing, id, step(landing, id, intent));
}

function noting(landing: Landing, id: string, progress: Promise<Progress>): Promise<Progress> {
  return progress.catch((error: unknown) => {
    if (!isOrdinaryRefusal(error)) throw error;
    noteTrouble(landing, id, error);
    return { kind: 'refused', why: error };
  });
}

async function step(landing: Landing, id: string, { by, behind, covers, gather }: Intent): Promise<Progress> {
  const { config, forge, store } = landing;
  const record = store.spec(id) as SpecRecord;
  if (record.state === 'merged') return { kind: 'merged' };
  if (record.open) throw notPassed(record);
  if (record.state !== 'passed') {
    const pull = forge.hosted ? await knownPull(landing, subjectOf(mergeSeries(id))) : undefined;
    if (pull?.state === 'merged') return recordMergedPull(landing, record, pull).then(() => ({ kind: 'merged' }));
    return { kind: pull?.state === 'open' ? 'refused' : 'ended', why: notPassed(record) };
  }

  const passed = await loadPassed(landing, record);
  // The daemon has just read the branches. A command has not.
  if (forge.hosted && !landing.awaited) await acceptedTips(landing, forge);
  // Publishing it as it is would push that history back.
  const outdated = forge.hosted && (await isOutdated(landing, passed));
  const pull = outdated
    ? await knownPull(landing, subjectOf(mergeSeries(id)))
    : await publish(landing, passed, replaceable(record));
  if (!pull) return rebuildInTurn(landing, passed, OUTDATED, behind);
  if (pull.url && pull.url !== record.pull_request) {
    store.apply(id, { type: 'delivery_noted', reason: null, pull_request: pull.url });
  }
  if (pull.state === 'merged') return recordMergedPull(landing, record, pull).then(() => ({ kind: 'merged' }));
  // The branch of work that was once merged may have been tidied away.
  const tidied = record.remerge && !pull.commit;
  // An earlier version may still be the head of outdated work's pull request.
  const ours = outdated && record.delivered.includes(pull.commit as string) ? { ...pull, commit: passed.commit } : pull;
  const tampered = tidied ? undefined : tampering(ours, passed, config);
  if (tampered && (await foundMerged(landing, passed, await acceptedTips(landing, forge)))) return { kind: 'merged' };
  if (tampered && forge.hosted)
    store.apply(id, { type: 'escalated', reason: explain(tampered), commands: tampered.commands });
  if (tampered) throw tampered;
  if (outdated) return rebuildInTurn(landing, passed, OUTDATED, behind);

  if (covers) await demandCovered(landing, covers, passed);
  const blame = standingBlame(landing, passed);
  if (blame) throw sendBack(landing, passed, blame);

  const ci = await forge.ci(passed.commit, config.integration, pull.head);
  const requests = await forge.changeRequests(pull);
  const revising = await reviseIfAsked(landing, passed, ci, requests);
  if (revising) throw new Refusal(store.spec(id)?.reason ?? `${revising} A revision is queued for the daemon.`);
  const standing = requests.filter(({ stands }) => stands);
  if (standing.length > 0) {
    throw new Refusal(`${askedBy(standing)} The work was revised, and waits for their approval or a dismissal.`);
  }

  // A check that never starts keeps a person from merging too. A rebuild brings in a workflow that has been mended.
  if (by === 'grant' && ci.unconfigured && ci.unreported) {
    const base = await baseAt(landing, await acceptedTips(landing, forge));
    if (base.commit === passed.base) throw notGreen(ci);
    return rebuildInTurn(landing, passed, `${base.branch} has moved since the work was graded.`, behind);
  }

  const refusal = by === 'grant' ? await mergeGrant(landing, passed) : undefined;
  if (!by || refusal instanceof Refusal) {
    const reason = refusal instanceof Unreviewed ? explain(refusal) : ci.state === 'absent' ? null : ci.reason;
    note(landing, id, reason, { status: 'ungranted' });
    return refusal instanceof Refusal ? { kind: 'ungranted', why: refusal } : { kind: 'published' };
  }
  // The daemon spends a rebuild only on work that is otherwise ready.
  if (ci.state === 'waiting' && by === 'grant') throw notGreen(ci);
  if (gather && !(await staleGates(landing, passed, by))) {
    const tips = await acceptedTips(landing, forge);
    const moved = (await baseAt(landing, tips)).commit !== passed.base;
    return moved && (await foundMerged(landing, passed, tips))
      ? { kind: 'merged' }
      : { kind: 'ready', passed, grant: refusal };
  }
  return withLease(landing, BRANCHES_LEASE, () => mergeOrRebuild(landing, passed, pull, ci, { by, behind }));
}

async function mergeOrRebuild(
  landing: Landing,
  passed: Passed,
  pull: Pull,
  ci: Ci,
  { by, behind }: Intent & { by: By },
): Promise<Progress> {
  const { config, forge, store } = landing;
  const { id, commit, result } = passed;
  demandUnpaused(landing);
  const record = store.spec(id) as SpecRecord;
  const tips = await acceptedTips(landing, forge);
  const base = await baseAt(landing, tips);
  if (base.commit !== passed.base) {
    if (await foundMerged(landing, passed, tips)) return { kind: 'merged' };
    return rebuildInTurn(landing, passed, `${base.branch} has moved since the work was graded.`, behind);
  }
  const stale = await staleGates(landing, passed, by);
  if (stale) return rebuildInTurn(landing, passed, stale, behind);
  if (ci.state === 'waiting') throw notGreen(ci);

  // Asked again, since the wait for the lease and the forge may have been long.
  const grant = by === 'grant' ? await mergeGrant(landing, passed) : undefined;
  if (grant instanceof Refusal) {
    note(landing, id, null, { status: 'ungranted' });
    return { kind: 'ungranted', why: grant };
  }
  const target = config.integration;
  const facts = { commit, target, base: passed.base, by, reviewed: result.reviewed, ci: ci.reason };
  const evidence = `evidence/${id}/${result.attempt}`;
  const cleared = await sealClearance(landing, mergeSeries(id), { ...facts, evidence, pull_request: pull.url }, grant);
  if (store.spec(id)?.state !== 'passed') throw notPassed(store.spec(id) as SpecRecord);

  const title = `Merge ${passed.branch} into ${target}`;
  const merged = await land(landing, 'integration', { pull, commit, from: tips.integration, title });
  const crossed = await crossedNote(landing, merged, commit);
  recordMerged(landing, record, merged, `Merged into ${target} ${describeClearance(cleared.details)}${crossed}`);
  return { kind: 'merged' };
}

async function foundMerged(landing: Landing, passed: Passed, tips: Tips): Promise<boolean> {
  const base = await baseAt(landing, tips);
  if (!(await holdsChange(landing.repository, base.commit, passed))) return false;
  await recordFound(
    landing,
    landing.store.spec(passed.id) as SpecRecord,
    base.commit,
    `${base.branch} already holds this change.`,
  );
  return true;
}

function rebuildInTurn(landing: Landing, passed: Passed, why: string, behind: string | undefined): Progress {
  if (behind) throw new InProgress(`${why} It waits for its turn to be rebuilt.`);
  reseed(landing, passed, why);
  return { kind: 'rebuilding' };
}

function tampering(pull: Pull, { id, commit, branch }: Passed, { repo, integration }: Config): Refusal | undefined {
  if (pull.state === 'closed' || !pull.commit) {
    if (pull.url) return new Refusal(`${pull.url} was closed without being merged.`);
    const restore = `git -C ${shellQuote(repo)} branch ${branch} ${commit}`;
    return new Refusal(`${branch} was deleted.`, {
      fix: `To merge it after all, run \`${restore}\`.`,
      commands: [restore, `relay dismiss ${id}`],
    });
  }
  if (pull.target !== integration) return new Refusal(`${pull.url} is no longer against ${integration}.`);
  return pull.commit === commit ? undefined : addedByHand(id, pull.commit);
}

export function notPassed({ id, state, reason }: SpecRecord): Refusal {
  return new Refusal(`${id} is ${state}, and only passed work is merged.`, {
    fix: reason ?? `\`relay show ${id}\` tells where it stands.`,
  });
}
