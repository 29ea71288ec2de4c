import { listed, oneLine } from '../model/text.js';
import type { Check, Ci } from './forge.js';
import type { Requirement } from './forge-api.js';

/** Relay's own commit statuses: for work that passed its gates, and for a commit that may be promoted. */
export const OWN_STATUSES = ['relay', 'relay/promotion'] as const;

export function isOwn({ name }: { name: string }): boolean {
  return OWN_STATUSES.some((own) => own === name.toLowerCase());
}

/** Green only if someone other than Relay passed each required check, or skipped one in `maySkip`, and none is pending or red. */
export function judgeCi(target: string, required: Requirement[], reported: Check[], maySkip: string[] = []): Ci {
  const requirements = required.filter((requirement) => !isOwn(requirement));
  const checks = reported.filter((check) => !isOwn(check) && requirements.some(({ matches }) => matches(check)));
  const named = (items: { name: string }[]): string => listed(items.map(({ name }) => oneLine(name, 100)));
  const inState = (state: Check['state']): Check[] => checks.filter((check) => check.state === state);
  const waiting = (reason: string): Ci => ({ state: 'waiting', reason, checks });

  if (requirements.length === 0) {
    const reason = `${target} requires no check, so CI cannot be green. Require one in its branch protection, or name it as \`forge.checks\` in relay.yaml.`;
    return { ...waiting(reason), unconfigured: true };
  }
  if (inState('red').length > 0) return { state: 'red', reason: `CI is red: ${named(inState('red'))}.`, checks };
  const unreported = requirements.filter(({ matches }) => !checks.some(matches));
  const outstanding = [...unreported, ...inState('pending')];
  if (outstanding.length > 0)
    return {
      ...waiting(`CI has not finished: ${named(outstanding)}.`),
      unreported: unreported.map(({ name }) => name),
    };
  // A forge lets a skipped check through, also one that was skipped because the job before it failed or was cancelled.
  const isUnsettled = reported.some(({ state }) => state === 'red' || state === 'pending');
  const passed = checks.filter(({ name, state }) => state === 'green' || (!isUnsettled && maySkip.includes(name)));
  const skipped = requirements.filter(({ matches }) => !passed.some(matches));
  if (skipped.length > 0) {
    const hint = isUnsettled
      ? 'Another check has not passed.'
      : 'If it may be, name it as `forge.may_skip` in relay.yaml.';
    return waiting(`A required check was skipped: ${named(skipped)}. ${hint}`);
  }
  const marked = passed.map(({ name, state }) => ({ name: state === 'green' ? name : `${name} (skipped)` }));
  return { state: 'green', reason: `CI is green: ${named(marked)}.`, checks };
}
