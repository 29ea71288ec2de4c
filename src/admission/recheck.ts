import { isDeepStrictEqual } from 'node:util';
import { describeExceptions } from '../model/exceptions.js';
import type { AcceptanceUse, Authority, GrantGate, Policy, Spec, WaiverUse } from '../model/formats.js';
import { approvalProblem } from './approvals.js';
import { grantProblem, wantedBy } from './grants.js';
import { assessRisk } from './risk.js';
import { authorityOf, openStatement, type Trust } from './statement.js';
import { isFor } from './waivers.js';

/** What the evidence holds. `at` is when the gate opened, so that a statement which has since expired still verifies. */
interface Recorded extends Trust {
  signed: Uint8Array;
  sha256: string;
}

/** Judges a recorded approval or grant again from the evidence alone, and lists what is wrong. */
export async function recheckAuthority(
  recorded: Recorded & { authority: Authority; spec: Spec; policy: Policy; gate?: GrantGate },
): Promise<string[]> {
  const { authority, signed, spec, sha256, policy, gate = 'launch' } = recorded;
  const opened = await openStatement(authority.kind, signed, recorded);
  if ('problem' in opened) return [`The ${authority.kind} ${opened.problem}.`];
  const { statement } = opened;
  const assessment = await assessRisk(spec, policy);
  const approval = statement.kind === 'approval';
  const problem = approval
    ? approvalProblem(statement, { id: spec.id, sha256 }, assessment)
    : grantProblem(statement, wantedBy(spec, policy, sha256, gate, assessment.risk));
  if (problem) return [`The ${authority.kind} ${problem}.`];
  if (approval && gate !== 'launch') return [`An approval does not open the ${gate} gate.`];
  // A key may be listed under several names, and any of them is a true record.
  const { signer, ...expected } = authorityOf(opened, signed, approval ? statement.risk : assessment.risk);
  const { signer: named, ...claimed } = authority;
  const listed = named === signer || Buffer.from(recorded.allowedSigners).includes(named);
  return listed && isDeepStrictEqual(claimed, expected)
    ? []
    : [`The record of the ${authority.kind} differs from what was signed.`];
}

/** `use` is what the launch records of a waiver or an acceptance. */
export async function recheckWaiver(
  recorded: Recorded & { specId: string },
  use: WaiverUse | AcceptanceUse,
): Promise<string[]> {
  const { signed, specId, sha256 } = recorded;
  const [kind, what, claimed] =
    'finding' in use
      ? (['waiver', use.finding.id, use.finding] as const)
      : (['acceptance', describeExceptions(use.exceptions), use.exceptions] as const);
  const opened = await openStatement(kind, signed, recorded);
  const subject = `The ${kind} of ${what}`;
  if ('problem' in opened) return [`${subject} ${opened.problem}.`];
  const { statement } = opened;
  if (!isFor(statement, specId, sha256)) return [`${subject} is for another spec, or another version of it.`];
  const [named, other] =
    statement.kind === 'waiver' ? [statement.finding, 'another finding'] : [statement.exceptions, 'other content'];
  return isDeepStrictEqual(named, claimed) ? [] : [`${subject} was signed for ${other}.`];
}
