import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Policy, Spec } from '../model/formats.js';
import { shellQuote } from '../model/text.js';
import { approvalProblem } from './approvals.js';
import { findGrant, wantedBy } from './grants.js';
import { type Assessment, assessRisk, type ExistsInBase } from './risk.js';
import { readSignedFile } from './signed-files.js';
import { readSigners } from './signers.js';
import { type Authorization, authorityOf, openStatement } from './statement.js';

export type { Authorization } from './statement.js';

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
  const granted = await findGrant({ home, now, ...wantedBy(spec, request.sha256, gate, assessment.risk) });
  if (granted.ok) return granted;

  const raised = assessment.raisedBy ? `It is high-risk: ${assessment.raisedBy}. ` : '';
  if (!approved) return { ok: false, reason: `${raised}${granted.reason}` };
  const aboutGrants = granted.reason.includes(':') ? `${granted.reason} ` : '';
  const next = `Run \`relay approve ${shellQuote(join(home.inbox, name))}\`.`;
  return {
    ok: false,
    reason: `${approved.reason} ${approved.reason.includes('high-risk') ? '' : raised}${aboutGrants}${next}`,
  };
}

async function byApproval(
  { home, name, sha256, spec, now }: GateRequest,
  assessment: Assessment,
): Promise<Authorization> {
  const signed = await readSignedFile(join(home.inbox, `${name}.approval`));
  if (!signed) return { ok: false, reason: 'It has no approval.' };
  const allowedSigners = await readSigners(home);
  const opened = await openStatement('approval', signed, { allowedSigners, homeId: home.id, at: now });
  if ('problem' in opened) return { ok: false, reason: `Its approval ${opened.problem}.` };
  const problem = approvalProblem(opened.statement, { id: spec.id, sha256 }, assessment);
  if (problem) return { ok: false, reason: `Its approval ${problem}.` };
  return { ok: true, authority: authorityOf(opened, signed, opened.statement.risk), signed, allowedSigners };
}
