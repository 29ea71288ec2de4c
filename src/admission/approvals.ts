import type { Approval } from '../model/formats.js';
import { type Assessment, exceeds } from './risk.js';

/** Why a well-signed approval does not cover this spec, as a predicate. */
export function approvalProblem(
  approval: Approval,
  spec: { id: string; sha256: string },
  { risk, raisedBy }: Assessment,
): string | undefined {
  if (approval.spec !== spec.id) return `is for another spec, ${approval.spec}`;
  if (approval.sha256 !== spec.sha256) return 'is void: the spec was edited after it was approved';
  if (!exceeds(risk, approval.risk)) return undefined;
  return `is for ${approval.risk} risk, but the spec is ${risk}-risk${raisedBy ? `: ${raisedBy}` : ''}`;
}
