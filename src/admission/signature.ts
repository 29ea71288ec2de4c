import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { installAdvice } from '../host/install-advice.js';
import { sha256 } from '../model/digest.js';
import { EnvironmentError } from '../model/errors.js';
import { soundEd25519Key } from './ed25519.js';
import { signerLines } from './signers.js';

export interface Signed {
  message: string;
  /** In OpenSSH's armour. */
  signature: string;
  namespace: string;
}

export interface Signer {
  signer: string;
  /** The key's fingerprint. */
  key: string;
}

export type Verified = Signer | { problem: string };

const MAX_REMEMBERED = 20_000;
/** An attempt checks the same bytes at several gates, and a grant is checked for every spec. */
const verdicts = new Map<string, Promise<Verified>>();

/**
 * Asks `ssh-keygen -Y verify`, once for the same bytes. Where the signature itself can be checked here, what is left to
 * ask is whether its key may sign, so that is asked once for the key.
 */
export function verifySignature(signed: Signed, allowedSigners: Uint8Array, at: Date): Promise<Verified> {
  const list = Buffer.from(allowedSigners).toString();
  // Only these options make the answer depend on the time.
  const time = /valid-(after|before)|cert-authority/i.test(list)
    ? at
        .toISOString()
        .replace(/\D|\.\d+/g, '')
        .slice(0, 14)
    : '';
  const key = soundEd25519Key(signed.message, signed.signature, signed.namespace);
  const question = sha256(JSON.stringify([key ?? signed, signed.namespace, list, time]));
  let verdict = verdicts.get(question);
  if (!verdict) {
    if (verdicts.size >= MAX_REMEMBERED) verdicts.clear();
    verdict = ask(signed, list, time);
    verdicts.set(question, verdict);
    verdict.catch(() => verdicts.delete(question));
  }
  return verdict;
}

async function ask({ message, signature, namespace }: Signed, list: string, time: string): Promise<Verified> {
  const dir = mkdtempSync(join(tmpdir(), 'relay-signature-'));
  const common = ['-f', 'allowed_signers', '-s', 'signature', ...(time ? [`-Overify-time=${time}`] : [])];
  const verifyAs = async (signer: string): Promise<Signer | undefined> => {
    const said = await sshKeygen(dir, ['-Y', 'verify', '-n', namespace, '-I', signer, ...common], message);
    return said === undefined ? undefined : { signer, key: /SHA256:\S+$/.exec(said)?.[0] ?? '' };
  };
  try {
    writeFileSync(join(dir, 'allowed_signers'), list);
    writeFileSync(join(dir, 'signature'), signature);
    const signers = (await sshKeygen(dir, ['-Y', 'find-principals', ...common], ''))?.split('\n') ?? [];
    for (const signer of signers) {
      const verified = await verifyAs(signer);
      if (verified) return verified;
    }
    const sound = await sshKeygen(dir, ['-Y', 'check-novalidate', '-n', namespace, '-s', 'signature'], message);
    if (sound === undefined) return { problem: 'does not match its signature' };
    const advice = signerLines(Buffer.from(list)).find(({ problem }) => problem)?.problem;
    const key = /SHA256:\S+$/.exec(sound)?.[0];
    return {
      problem: `is signed by an unlisted key: allowed_signers does not allow ${key}${advice ? ` (${advice})` : ''}`,
    };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Its output, or undefined where it says no. A run that gives no answer is an error, and is not remembered. */
async function sshKeygen(cwd: string, args: string[], input: string): Promise<string | undefined> {
  const env = { PATH: process.env.PATH, TZ: 'UTC' };
  const result = await execa('ssh-keygen', args, { cwd, input, env, extendEnv: false, reject: false });
  if (result.exitCode === undefined) {
    throw new EnvironmentError(`ssh-keygen could not check a signature: ${result.originalMessage ?? result.signal}.`, {
      fix: `It takes OpenSSH 8.9 or later: ${installAdvice(['ssh-keygen'])}`,
    });
  }
  return result.exitCode === 0 ? result.stdout : undefined;
}
