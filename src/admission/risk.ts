import type { Policy, Risk, Spec } from '../model/formats.js';
import { mayOverlap } from '../model/glob-relations.js';
import { matcher } from '../model/globs.js';

export interface Assessment {
  risk: Risk;
  /** Why it is high, whatever the spec says. */
  raisedBy?: string;
}

/** Which of these paths the base holds. */
export type ExistsInBase = (paths: string[]) => Promise<string[]>;

const ORDER: Risk[] = ['low', 'default', 'high'];

export function exceeds(risk: Risk, allowed: Risk): boolean {
  return ORDER.indexOf(risk) > ORDER.indexOf(allowed);
}

export async function assessRisk(spec: Spec, policy: Policy, existsInBase?: ExistsInBase): Promise<Assessment> {
  const raisedBy = await highRiskCause(spec, policy, existsInBase);
  return raisedBy ? { risk: 'high', raisedBy } : { risk: spec.risk };
}

async function highRiskCause(spec: Spec, policy: Policy, existsInBase?: ExistsInBase): Promise<string | undefined> {
  if (spec.may_change?.length) return 'it uses may_change';
  for (const glob of spec.scope) {
    const reached = policy.high_risk.find((risky) => mayOverlap(glob, risky));
    if (reached) return `its scope ${glob} reaches ${reached} in policy.high_risk`;
  }
  const paths = (spec.tests ?? []).map(({ path }) => path);
  if (paths.length === 0) return undefined;
  const isTest = matcher(policy.tests);
  const stray = paths.find((path) => !isTest(path));
  if (stray) return `its test ${stray} is outside policy.tests`;
  const locked = paths.find(matcher(policy.locked));
  if (locked) return `its test ${locked} is a locked path`;
  const risky = paths.find(matcher(policy.high_risk));
  if (risky) return `its test ${risky} is in policy.high_risk`;
  const [replaced] = (await existsInBase?.(paths)) ?? [];
  return replaced && `its test ${replaced} replaces a file of the base`;
}
