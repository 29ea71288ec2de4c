import { sha256 } from '../model/digest.js';
import type { Authority, Formats, Risk } from '../model/formats.js';
import { parseFormat } from '../model/validate.js';
import { type Signer, verifySignature } from './signature.js';

export type Kind =
  'approval' | 'grant' | 'waiver' | 'acceptance' | 'feedback' | 'decision' | 'brief-approval' | 'policy-approval';

export interface Opened<K extends Kind> extends Signer {
  statement: Formats[K];
}

/** What a signed statement is judged against. */
export interface Trust {
  allowedSigners: Uint8Array;
  homeId: string;
  at: Date;
}

/**
 * Why a gate stays shut. `expired`: an approval or grant would open it, but for its date. `void`: the spec's approval
 * fails in another way. `high_risk`: no grant could cover the work. `none`: nothing was signed for it.
 */
export type DenialCause = 'expired' | 'void' | 'high_risk' | 'none';

export interface Denied {
  ok: false;
  cause: DenialCause;
  reason: string;
  /** With `expired`: the grant's name, unless it is the approval that has expired. */
  grant?: string;
}

/** `problem` is a predicate: "expired at …". `expired` is the statement, where only its date is wrong. */
export interface Unopened<K extends Kind> {
  problem: string;
  expired?: Formats[K];
}

/** A gate's answer. An open gate comes with the very bytes that were checked, for the evidence. */
export type Authorization = { ok: true; authority: Authority; signed: Uint8Array; allowedSigners: Uint8Array } | Denied;

const ARMOUR = '-----BEGIN SSH SIGNATURE-----';

/** One for each kind, so that no signature serves as another kind's, or as a commit's. */
export function namespaceOf(kind: Kind): string {
  return `relay-${kind}`;
}

/** Checks the signature, then the home and the expiry. */
export async function openStatement<K extends Kind>(
  kind: K,
  signed: Uint8Array,
  { allowedSigners, homeId, at }: Trust,
): Promise<Opened<K> | Unopened<K>> {
  const text = new TextDecoder().decode(signed).replaceAll('\r\n', '\n');
  const split = text.indexOf(`\n${ARMOUR}`) + 1;
  const [message, signature] = [text.slice(0, split), `${text.slice(split).trimEnd()}\n`];
  const parsed = parseFormat(kind, message);
  if (!parsed.ok || !signature.endsWith('-----END SSH SIGNATURE-----\n')) {
    return { problem: `is incomplete, or is not a signed ${kind}` };
  }
  const verified = await verifySignature({ message, signature, namespace: namespaceOf(kind) }, allowedSigners, at);
  if ('problem' in verified) return verified;
  const statement = parsed.value;
  if (statement.home !== homeId) return { problem: 'is for another home' };
  // Written so that a date which does not parse counts as past.
  if (!(at.getTime() < Date.parse(statement.expires_at)))
    return { problem: `expired at ${statement.expires_at}`, expired: statement };
  return { ...verified, statement };
}

export function authorityOf(opened: Opened<'approval' | 'grant'>, signed: Uint8Array, risk: Risk): Authority {
  const { signer, key, statement } = opened;
  const { kind, expires_at } = statement;
  return {
    kind,
    signer,
    key,
    risk,
    expires_at,
    sha256: sha256(signed),
    ...(kind === 'grant' && { grant: statement.name }),
  };
}
