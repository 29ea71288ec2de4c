import { join, posix } from 'node:path';
import { findGrant } from '../admission/grants.js';
import { holdsChange, unpromoted } from '../delivery/history.js';
import { isOnlyWorkOf, landedAt } from '../delivery/unmerge.js';
import { attemptDir } from '../evidence/folder.js';
import { changesBetween } from '../git/diff.js';
import { readIfPresent } from '../host/files.js';
import { sha256 } from '../model/digest.js';
import { Refusal } from '../model/errors.js';
import { acceptedAt, makesHighRisk } from '../model/exceptions.js';
import type { Launch, Risk } from '../model/formats.js';
import { matcher } from '../model/globs.js';
import { specSubject } from '../model/journal.js';
import type { Landing } from './context.js';
import { changedSinceSealed, type Granted } from './records.js';

/** What a promotion would carry into main. */
export interface PromotionContents {
  specs: { id: string; attempt: number; goal: string; risk: Risk }[];
  /** Commits that no spec accounts for. */
  others: string[];
  /** Relative to the policy's folder. */
  paths: string[];
}

export async function contentsOf(landing: Landing, main: string, integration: string): Promise<PromotionContents> {
  const { repository, config } = landing;
  const landed = new Map<string, { spec: string; attempt: number }>();
  const others: string[] = [];
  // Where a forge squashes, these have one parent, and still hold only what main has.
  const fromMain = new Set(landing.store.entries({ type: 'brought_in' }).map(({ data }) => data.commit));
  for (const { id, parents } of (await unpromoted(repository, main, integration)).reverse()) {
    const found = landedAt(landing.store, id);
    for (const one of found) landed.set(one.spec, one);
    if (parents < 2 && !fromMain.has(id) && !(await isOnlyWorkOf(landing, id, found))) others.push(id);
  }
  const specs: PromotionContents['specs'] = [];
  for (const { spec: id, attempt } of landed.values()) {
    const goal = landing.store.spec(id)?.inbox.goal ?? id;
    specs.push({ id, attempt, goal, risk: await riskOf(landing, id, attempt) });
  }
  // A squash by hand may have dropped the trailer that names its spec.
  for (const { id, base, commit, passed_attempt, inbox } of others.length > 0 ? landing.store.specs(['passed']) : []) {
    const [work, attempt] = [{ base: base as string, commit: commit as string }, passed_attempt as number];
    if ((await riskOf(landing, id, attempt)) !== 'high' || !(await holdsChange(repository, integration, work)))
      continue;
    if (!(await holdsChange(repository, main, work))) specs.push({ id, attempt, goal: inbox.goal ?? id, risk: 'high' });
  }
  const changes = await changesBetween(repository, main, integration);
  return { specs, others, paths: changes.map(({ path }) => posix.relative(`/${config.policy.folder}`, `/${path}`)) };
}

/** One grant must cover every changed path at the highest risk that is carried. Work of no spec counts as `default`. */
export async function promotionGrant(
  { home, config }: Landing,
  { specs, others, paths }: PromotionContents,
): Promise<Granted> {
  const fix = 'Promote it yourself with `relay promote`.';
  if (config.reviewer === 'none') throw new Refusal('With `reviewer: none`, only the owner can promote.', { fix });
  const risks = new Set(specs.map(({ risk }) => risk));
  if (others.length > 0 || specs.length === 0) risks.add('default');
  if (paths.some(matcher(config.policy.high_risk))) risks.add('high');
  const risk = (['high', 'default', 'low'] as const).find((level) => risks.has(level)) as Risk;
  const verdict = await findGrant({ home, gate: 'promote', now: new Date(), risk, paths });
  if (!verdict.ok) throw new Refusal(verdict.reason, { fix });
  return verdict;
}

/** The class that the spec ran under, which may be higher than it declares. */
async function riskOf({ home, store }: Landing, id: string, attempt: number): Promise<Risk> {
  const starts = store.entries({ subject: specSubject(id), type: 'attempt_started' });
  const file = join(attemptDir(home, id, attempt), 'launch.json');
  const text = (await readIfPresent(file))?.toString();
  // With its evidence lost, only the owner can promote it.
  if (text === undefined) return 'high';
  if (!starts.some(({ data }) => data.launch_sha256 === sha256(text))) throw changedSinceSealed(file);
  const launch: Launch = JSON.parse(text);
  return makesHighRisk(acceptedAt(launch)) ? 'high' : launch.authority.risk;
}
