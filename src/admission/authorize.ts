import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Policy, Spec } from '../model/formats.js';
import { shellQuote } from '../model/text.js';
import { approvalProblem } from './approvals.js';
import { findGrant, wantedBy } from './grants.js';
import { type Assessment, assessRisk, type ExistsInBase } from './risk.js';
import { readSignedFile } from './signed-files.js';
import { readSigners } from './signers.js';
import { type Authorization, authorityOf, type Denied, openStatement } from './statement.js';

export type { Authorization, DenialCause, Denied } from './statement.js';

export interface GateRequest {
  home: Home;
  policy: Policy;
  /** The spec's file in the inbox. */
  name: string;
  sha256: string;
  spec: Spec;
  gate: 'launch' | 'merge';
  now: Date;
  existsInBase: ExistsInBase;
}

/** The launch gate opens for an approval or a grant; the merge gate, only for a grant. */
export async function authorize(request: GateRequest): Promise<Authorization> {
  const { home, name, spec, gate, now } = request;
  const assessment = await assessRisk(spec, request.policy, request.existsInBase);
  const approved = gate === 'launch' ? await byApproval(request, assessment) : undefined;
  if (approved?.ok) return approved;
  const granted = await findGrant({
    home,
    now,
    ...wantedBy(spec, request.policy, request.sha256, gate, assessment.risk),
  });
  if (granted.ok) return granted;

  const raised = assessment.raisedBy ? `It is high-risk: ${assessment.raisedBy}. ` : '';
  const { cause, grant } = granted;
  if (!approved) return { ok: false, cause, grant, reason: `${raised}${granted.reason}` };
  const aboutGrants = granted.considered > 0 ? `${granted.reason} ` : '';
  const next = `Run \`relay approve ${shellQuote(join(home.inbox, name))}\`.`;
  const reason = `${approved.reason} ${approved.namesRisk ? '' : raised}${aboutGrants}${next}`;
  return cause === 'expired' && approved.cause !== 'expired'
    ? { ok: false, cause, grant, reason }
    : { ok: false, cause: approved.cause, reason };
}

/** `namesRisk`: the reason already says why the spec is high-risk. */
async function byApproval(
  { home, name, sha256, spec, now }: GateRequest,
  assessment: Assessment,
): Promise<Exclude<Authorization, Denied> | (Denied & { namesRisk?: boolean })> {
  const signed = await readSignedFile(join(home.inbox, `${name}.approval`));
  if (!signed) return { ok: false, cause: 'none', reason: 'It has no approval.' };
  const allowedSigners = await readSigners(home);
  const opened = await openStatement('approval', signed, { allowedSigners, homeId: home.id, at: now });
  const named = { id: spec.id, sha256 };
  if ('problem' in opened) {
    const onlyExpired = opened.expired && !approvalProblem(opened.expired, named, assessment);
    return { ok: false, cause: onlyExpired ? 'expired' : 'void', reason: `Its approval ${opened.problem}.` };
  }
  const { statement } = opened;
  const problem = approvalProblem(statement, named, assessment);
  if (!problem) return { ok: true, authority: authorityOf(opened, signed, statement.risk), signed, allowedSigners };
  const namesRisk = statement.spec === spec.id && statement.sha256 === sha256;
  return { ok: false, cause: 'void', reason: `Its approval ${problem}.`, namesRisk };
}
