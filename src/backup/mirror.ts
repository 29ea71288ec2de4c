import { readdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Home } from '../config/home.js';
import { loadConfig } from '../config/load.js';
import { importOwnerCommit } from '../git/base.js';
import { openRepository, ownerOf } from '../git/repository.js';
import { runGit } from '../git/run.js';
import { EnvironmentError } from '../model/errors.js';
import { copyTree } from './copy-tree.js';

/** Commits by ref. */
export type Tips = Map<string, string>;

export interface Branches {
  tips(): Promise<Tips>;
  /** Brings into the home's mirror the commits that it lacks. */
  fetch(tips: Tips): Promise<void>;
}

const LIST_REFS = ['for-each-ref', '--format=%(refname) %(objectname)'];
/** Locks, drafts, and indexes that git makes again. */
const TRANSIENT = /\.(lock|tmp)$|(^|\/)(\.?tmp[_-]|gc\.(pid|log)$)|^objects\/info\/(commit-graph|packs)/;
const MAX_TRIES = 5;

/** The branches of the owner's repository that the journal speaks of. */
export async function openBranches(home: Home): Promise<Branches> {
  const { repo, main, integration } = await loadConfig(home);
  const repository = await openRepository({ repo, mirror: home.mirror });
  const patterns = [main, integration, 'relay/', 'relay-thread/'].map((name) => `refs/heads/${name}`);
  return {
    tips: async (): Promise<Tips> => parseTips(await ownerOf(repository).git([...LIST_REFS, ...patterns])),
    async fetch(tips: Tips): Promise<void> {
      for (const commit of tips.values()) {
        if (!(await repository.reader.read(commit))) await importOwnerCommit(repository, commit);
      }
    },
  };
}

/** Records name commits that no ref leads to, so a clone or a bundle would not do. */
export function copyMirror(from: string, to: string): void {
  // Git moves refs into packed-refs and loose objects into pack/. Reading each before its destination misses none.
  const rank = (name: string): number => ({ refs: 0, objects: 2 })[name] ?? 1;
  const skip = (path: string): boolean => TRANSIENT.test(relative(from, path));
  for (let tries = 0; tries < MAX_TRIES; tries += 1) {
    rmSync(to, { recursive: true, force: true });
    const names = readdirSync(from).sort((a, b) => rank(a) - rank(b));
    if (names.every((name) => copyTree(join(from, name), join(to, name), { link: name === 'objects', skip }))) return;
  }
  throw new EnvironmentError(`Git kept repacking ${from} while it was copied.`, { fix: 'Try again.' });
}

/** Relay reads no branch of its mirror. They are there for the owner to fetch after a restore. */
export async function setBranches(mirror: string, tips: Tips): Promise<void> {
  const git = (args: string[], lines: string[] = []): Promise<Buffer> =>
    runGit([`--git-dir=${mirror}`], args, { input: lines.map((line) => `${line}\n`).join('') });
  // A home that was itself restored has some already.
  const stale = parseTips(await git([...LIST_REFS, 'refs/heads']));
  const deletions = Array.from(stale.keys(), (ref) => `delete ${ref}`);
  const creations = Array.from(tips, ([ref, commit]) => `create ${ref} ${commit}`);
  for (const lines of [deletions, creations]) await git(['-c', 'core.fsync=none', 'update-ref', '--stdin'], lines);
}

function parseTips(listing: Buffer): Tips {
  const lines = listing.toString().split('\n').filter(Boolean);
  return new Map(lines.map((line) => line.split(' ') as [string, string]));
}
