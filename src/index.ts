import type { Verification } from './audit/report.js';
import { findHome } from './config/home.js';
import { parsePublicKey } from './evidence/keys.js';
import type { SpecStatus } from './model/spec-record.js';

export type { Problem, ProblemKind, Verification } from './audit/report.js';
export { EnvironmentError, InputError, Refusal, RelayError } from './model/errors.js';
export type { Launch, Outcome, Policy, Result, Spec, Usage } from './model/formats.js';
export type { Need, NeedCode } from './model/need.js';
export type { SpecState, SpecStatus } from './model/spec-record.js';

export interface VerifyExportOptions {
  /** The text of the home's evidence.pub. Get it from the owner, not from the export. */
  publicKey: string;
  /** The text of an allowed_signers file to check the approval against, in place of the recorded one. */
  allowedSigners?: string;
  /** A larger file is refused. Default: 4 GB. */
  maxBytes?: number;
}

/** As `relay verify FILE`. Evidence that is wrong gives `ok: false`; a missing file or a bad key throws an InputError. */
export async function verifyExport(file: string, options: VerifyExportOptions): Promise<Verification> {
  const { publicKey, allowedSigners, maxBytes } = options;
  const key = parsePublicKey(publicKey, 'publicKey');
  const signers = allowedSigners === undefined ? undefined : Buffer.from(allowedSigners);
  const { verifyFile } = await import('./audit/verify-file.js');
  return verifyFile(file, { key, signers, maxBytes });
}

/** Every spec as Relay last saw it; the inbox is not read. With no `home`, it is found as the commands find it. */
export async function readStatus(home?: string): Promise<{ specs: SpecStatus[] }> {
  const { openStore } = await import('./store/store.js');
  const store = openStore(findHome(home).database);
  try {
    return { specs: JSON.parse(store.statusJson()) };
  } finally {
    store.close();
  }
}
