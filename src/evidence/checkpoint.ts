import type { KeyObject } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Home, HomePaths } from '../config/home.js';
import { readIfPresent, writeDurably } from '../host/files.js';
import { GENESIS, type JournalHead } from '../model/journal.js';
import type { Store } from '../store/store.js';
import { isSignedBy, signPayload } from './dsse.js';
import { signingKey } from './keys.js';

const PAYLOAD_TYPE = 'application/vnd.relay.checkpoint';
const TOKEN = /relay-checkpoint:1:([\w-]+):(\d{1,15}):([0-9a-f]{64}):([0-9a-f]{128})/g;

/** A signed claim that a home's journal had this entry, and so all before it. */
export interface Checkpoint extends JournalHead {
  home: string;
  signature: string;
}

export function checkpointPath({ dir }: Pick<HomePaths, 'dir'>): string {
  return join(dir, 'checkpoint');
}

/** One word, for keeping where the home's holder cannot rewrite it, such as in a pull request. */
export function checkpointToken(home: Home, store: Store): string {
  return tokenFor(home, store.head());
}

/** Signs the journal's head. A checkpoint that the journal no longer extends is left in place, for `verify` to find. */
export async function writeCheckpoint(home: Home, store: Store): Promise<void> {
  const [last] = findCheckpoints(String((await readIfPresent(checkpointPath(home))) ?? ''));
  if (last && (hashAt(store, last.seq) !== last.hash || last.seq === store.head().seq)) return;
  await writeDurably(checkpointPath(home), `${checkpointToken(home, store)}\n`);
}

/** Called before anything sealed is journalled, so that no crash can explain a missing checkpoint. */
export async function ensureCheckpoint(home: Home): Promise<void> {
  if (existsSync(checkpointPath(home))) return;
  await writeDurably(checkpointPath(home), `${tokenFor(home, { seq: 0, hash: GENESIS })}\n`);
}

/** Every checkpoint in a text, such as the body of a pull request. */
export function findCheckpoints(text: string): Checkpoint[] {
  return Array.from(text.matchAll(TOKEN), ([, home = '', seq, hash = '', signature = '']) => ({
    home,
    seq: Number(seq),
    hash,
    signature,
  }));
}

/** The checkpoint in a home's own file, which holds nothing else. */
export function parseCheckpoint(text: string): Checkpoint | undefined {
  const [found] = findCheckpoints(text);
  return found && text === `${claimOf(found.home, found)}:${found.signature}\n` ? found : undefined;
}

export function isCheckpointSigned(checkpoint: Checkpoint, key: KeyObject): boolean {
  const claim = Buffer.from(claimOf(checkpoint.home, checkpoint));
  return isSignedBy(PAYLOAD_TYPE, claim, Buffer.from(checkpoint.signature, 'hex'), key);
}

function tokenFor(home: Home, head: JournalHead): string {
  const claim = claimOf(home.id, head);
  return `${claim}:${signPayload(PAYLOAD_TYPE, Buffer.from(claim), signingKey(home)).toString('hex')}`;
}

function claimOf(home: string, { seq, hash }: JournalHead): string {
  return `relay-checkpoint:1:${home}:${seq}:${hash}`;
}

function hashAt(store: Store, seq: number): string | undefined {
  return seq === 0 ? GENESIS : store.rows({ after: seq - 1 }).next().value?.hash;
}
