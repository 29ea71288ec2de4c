import { existsSync } from 'node:fs';
import { link, mkdtemp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { writeDurably } from '../host/files.js';
import { installAdvice } from '../host/install-advice.js';
import type { Committer } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import { EnvironmentError, hasCode } from '../model/errors.js';
import { treeOf } from './objects.js';
import type { Repository } from './repository.js';

/** A commit for the owner's branches. Those that only carry a tree into a sandbox come from `commitTree`. */
export interface CommitRequest {
  tree: string;
  parents: readonly string[];
  message: string;
  /** As in a commit's header: `Name <email> seconds zone`. Default: the committer, now. */
  author?: string;
}

/** Dated now, and signed where the owner has asked for that. */
export async function writeCommit(
  repository: Repository,
  { name, email, key }: Committer,
  { tree, parents, message, author = '' }: CommitRequest,
): Promise<string> {
  const [, authorName = name, authorEmail = email, date] = /^(.+?) <([^<>]*)> (\d+ [+-]\d{4})$/.exec(author) ?? [];
  const env = {
    ...{ GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email },
    ...{ GIT_AUTHOR_NAME: authorName, GIT_AUTHOR_EMAIL: authorEmail, ...(date && { GIT_AUTHOR_DATE: `@${date}` }) },
  };
  if (key) await createCommitKey(key);
  const command = key ? ['-c', 'gpg.format=ssh', 'commit-tree', `--gpg-sign=${key}`] : ['commit-tree'];
  const ancestry = parents.flatMap((parent) => ['-p', parent]);
  const input = `${message.replaceAll('\0', '').trimEnd()}\n`;
  return repository.text([...command, ...ancestry, await treeOf(repository, tree)], { env, input });
}

/** The same request gives the commit that it gave first, so that the tests and reviews of that commit still count. */
export async function commitOnce(
  repository: Repository,
  committer: Committer,
  request: CommitRequest,
): Promise<string> {
  const { tree, parents, message, author } = request;
  const ref = `refs/made/${sha256(JSON.stringify([committer, await treeOf(repository, tree), parents, message, author]))}`;
  const made = async (): Promise<string | undefined> => (await repository.reader.read(ref))?.id;
  const known = await made();
  if (known) return known;
  const commit = await writeCommit(repository, committer, request);
  // Another Relay process may win the same ref.
  await repository.git(['update-ref', ref, commit, ''], { accept: [0, 128] });
  return (await made()) ?? commit;
}

/** Relay's own key for signing commits, made where it is absent. Gives the public half, as a forge takes it. */
export async function createCommitKey(path: string): Promise<string> {
  if (!existsSync(path)) {
    const folder = await mkdtemp(`${path}.new-`);
    const draft = join(folder, 'key');
    try {
      const { failed } = await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'relay', '-f', draft], {
        reject: false,
      });
      if (failed)
        throw new EnvironmentError(`ssh-keygen could not make ${path}.`, { fix: installAdvice(['ssh-keygen']) });
      // A link fails where another process has made the key meanwhile.
      await link(draft, path).catch((error: unknown) => {
        if (!hasCode(error, 'EEXIST')) throw error;
      });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  if (!existsSync(`${path}.pub`))
    await writeDurably(`${path}.pub`, `${(await execa('ssh-keygen', ['-y', '-f', path])).stdout}\n`);
  return (await readFile(`${path}.pub`, 'utf8')).trim();
}
