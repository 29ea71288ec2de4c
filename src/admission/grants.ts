import type { Home } from '../config/home.js';
import type { Grant, GrantGate, Policy, Risk, Spec } from '../model/formats.js';
import { isWithin } from '../model/glob-relations.js';
import { matcher } from '../model/globs.js';
import { listed } from '../model/text.js';
import { readSignedFiles } from './signed-files.js';
import { readSigners } from './signers.js';
import {
  type Authorization,
  authorityOf,
  type Denied,
  type Opened,
  openStatement,
  type Unopened,
} from './statement.js';

/** What a grant is asked to cover. Paths and globs are relative to the project. */
export interface Wanted {
  gate: GrantGate;
  risk: Risk;
  paths: readonly string[];
  globs?: readonly string[];
  /** The spec's, where one is asking. */
  sha256?: string;
  /** An exception to the policy is the owner's to sign, spec by spec. */
  waivesProof?: boolean;
}

export type GrantFile = { name: string; signed: Buffer } & (Opened<'grant'> | Unopened<'grant'>);

/** `considered` counts the grants that were looked at and did not serve. */
type GrantSearch = Exclude<Authorization, Denied> | (Denied & { considered: number });

/** A spec's tests are delivered too, so they must lie within the grant as its scope does. */
export function wantedBy(spec: Spec, policy: Policy, sha256: string, gate: GrantGate, risk: Risk): Wanted {
  const waivesProof = gate === 'launch' && spec.proof === 'none' && policy.proof === 'required';
  return { gate, risk, sha256, waivesProof, globs: spec.scope, paths: (spec.tests ?? []).map(({ path }) => path) };
}

/** The first grant, by name, that covers all of it. */
export async function findGrant({ home, now, ...wanted }: Wanted & { home: Home; now: Date }): Promise<GrantSearch> {
  if (wanted.risk === 'high')
    return { ok: false, cause: 'high_risk', considered: 0, reason: 'No grant covers high-risk work.' };
  const allowedSigners = await readSigners(home);
  const reasons: string[] = [];
  let expired: string | undefined;
  for (const file of await readGrants(home, allowedSigners, now)) {
    if ('problem' in file && file.expired?.name === file.name && !grantProblem(file.expired, wanted))
      expired ??= file.name;
    const problem = 'problem' in file ? file.problem : grantProblem(file.statement, wanted);
    if (problem) reasons.push(`${file.name} ${problem}`);
    else if ('statement' in file) {
      return { ok: true, authority: authorityOf(file, file.signed, wanted.risk), signed: file.signed, allowedSigners };
    }
  }
  const detail = reasons.length > 0 ? `: ${listed(reasons, 3)}` : '';
  const reason = `No grant opens the ${wanted.gate} gate${detail}.`;
  return {
    ok: false,
    reason,
    considered: reasons.length,
    ...(expired ? { cause: 'expired', grant: expired } : { cause: 'none' }),
  };
}

/** The gates that any valid grant names, whatever its scope. */
export async function openGates(home: Home, now: Date): Promise<Set<GrantGate>> {
  const grants = await readGrants(home, await readSigners(home), now);
  return new Set(grants.flatMap((file) => ('statement' in file ? file.statement.gates : [])));
}

export async function readGrants(home: Home, allowedSigners: Uint8Array, at: Date): Promise<GrantFile[]> {
  const grants: GrantFile[] = [];
  for (const file of await readSignedFiles(home.grants, '.grant')) {
    const opened = await openStatement('grant', file.signed, { allowedSigners, homeId: home.id, at });
    // Otherwise a stray copy would keep a deleted grant alive.
    const renamed = 'statement' in opened && opened.statement.name !== file.name;
    grants.push({ ...file, ...(renamed ? { problem: `was signed under the name ${opened.statement.name}` } : opened) });
  }
  return grants;
}

/** Why a well-signed grant does not cover what is wanted, as a predicate. */
export function grantProblem(
  grant: Grant,
  { gate, risk, paths, globs = [], sha256, waivesProof }: Wanted,
): string | undefined {
  if (grant.specs && !grant.specs.some((one) => one === sha256)) return 'is for other specs';
  if (!grant.gates.includes(gate)) return `does not name the ${gate} gate`;
  if (!grant.risk.some((allowed) => allowed === risk)) return `does not cover ${risk} risk`;
  if (waivesProof && !grant.specs) return 'does not cover a spec that says `proof: none`';
  const inScope = matcher(grant.scope);
  const outside = globs.find((glob) => !isWithin(glob, grant.scope)) ?? paths.find((path) => !inScope(path));
  return outside === undefined ? undefined : `does not cover ${outside}`;
}
