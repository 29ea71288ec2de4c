import type { Disposition, Finding, Review } from '../model/formats.js';
import { isBlocker } from './verdict.js';

/** What is wrong with a revision's account of itself, if anything, as a clause about it. `changed` is Relay's own comparison of the trees. */
export function dispositionProblem(
  findings: Finding[],
  given: Disposition[],
  changed: boolean,
  nothing = 'no code',
): string | undefined {
  const missing = findings.filter(({ id }) => !given.some(({ finding }) => finding === id));
  if (missing.length > 0) return `gave no disposition for ${missing.map(({ id }) => id).join(', ')}`;
  const claimed = given.find(({ action }) => action !== 'declined');
  if (claimed && !changed) return `says that ${claimed.finding} was ${claimed.action}, but it changed ${nothing}`;
  return undefined;
}

/** Open blockers that were declined in two revisions. Agents cannot settle those. */
export function contestedBlockers(open: Finding[], revisions: Disposition[][]): Finding[] {
  const declined = (id: string): Disposition[][] =>
    revisions.filter((given) => given.some(({ finding, action }) => finding === id && action === 'declined'));
  return open.filter((finding) => isBlocker(finding) && declined(finding.id).length >= 2);
}

/**
 * Blockers that only their command keeps open, for the second time or with no round left. The command may be one that
 * can never pass, so the owner decides.
 */
export function deadlockedBlockers(reviews: Review[], isLast: boolean): Finding[] {
  const { open, upheld = [] } = reviews.at(-1) as Review;
  const times = (id: string): number => reviews.filter((review) => review.upheld?.includes(id)).length;
  return open.filter(({ id }) => upheld.includes(id) && (isLast || times(id) >= 2));
}

/** The same for the same faults, whatever words a fresh reviewer finds for them. */
export function findingsSignature(open: Finding[]): string {
  const weighty = open.some(isBlocker) ? open.filter(isBlocker) : open;
  return weighty
    .map(({ id, file, line }) => (file ? `${file}:${line ?? 0}` : id))
    .sort()
    .join('\n');
}
