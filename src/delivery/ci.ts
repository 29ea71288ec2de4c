import { listed, oneLine } from '../model/text.js';
import type { Check, Ci } from './forge.js';
import type { Requirement } from './forge-api.js';

/** Relay's own commit statuses: for work that passed its gates, and for a commit that may be promoted. */
export const OWN_STATUSES = ['relay', 'relay/promotion'] as const;

export function isOwn({ name }: { name: string }): boolean {
  return OWN_STATUSES.some((own) => own === name.toLowerCase());
}

/** Green only if someone other than Relay passed each required check, and none is pending or red. */
export function judgeCi(target: string, required: Requirement[], reported: Check[]): Ci {
  const requirements = required.filter((requirement) => !isOwn(requirement));
  const checks = reported.filter((check) => !isOwn(check) && requirements.some(({ matches }) => matches(check)));
  const named = (items: { name: string }[]): string => listed(items.map(({ name }) => oneLine(name, 100)));
  const inState = (state: Check['state']): Check[] => checks.filter((check) => check.state === state);
  const waiting = (reason: string): Ci => ({ state: 'waiting', reason, checks });

  if (requirements.length === 0) {
    const reason = `${target} requires no check, so CI cannot be green. Require one in its branch protection.`;
    return { ...waiting(reason), unconfigured: true };
  }
  if (inState('red').length > 0) return { state: 'red', reason: `CI is red: ${named(inState('red'))}.`, checks };
  const outstanding = [...requirements.filter(({ matches }) => !checks.some(matches)), ...inState('pending')];
  if (outstanding.length > 0) return waiting(`CI has not finished: ${named(outstanding)}.`);
  // A forge lets a skipped check through, also one that was skipped because the job before it failed.
  const skipped = requirements.filter(({ matches }) => !inState('green').some(matches));
  if (skipped.length > 0) return waiting(`A required check was skipped: ${named(skipped)}.`);
  return { state: 'green', reason: `CI is green: ${named(inState('green'))}.`, checks };
}
