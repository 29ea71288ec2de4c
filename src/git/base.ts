import { EnvironmentError, InputError } from '../model/errors.js';
import { oneLine, shellQuote } from '../model/text.js';
import { ownerBranches, ownerTip } from './branches.js';
import { readCommit } from './objects.js';
import { porcelain } from './porcelain.js';
import { ownerOf, type Repository } from './repository.js';
import { GitError } from './run.js';

/** The tip of `integration`, or of `main` where `integration` is absent or already contained in it. */
export async function localBase(
  repository: Repository,
  { main, integration }: { main: string; integration: string },
): Promise<{ commit: string; branch: string }> {
  const [mainTip, integrationTip] = await Promise.all([ownerTip(repository, main), ownerTip(repository, integration)]);
  if (!mainTip) throw await missingMain(repository, main);
  await fetchFromOwner(repository, mainTip);
  if (integrationTip) {
    await fetchFromOwner(repository, integrationTip);
    if (!(await isAncestor(repository, integrationTip, mainTip)))
      return { commit: integrationTip, branch: integration };
  }
  return { commit: mainTip, branch: main };
}

/** Resolves `rev` as the owner's git would, and copies that commit's history into the mirror. */
export async function importOwnerCommit(repository: Repository, rev: string): Promise<string> {
  const owner = ownerOf(repository);
  const named = await owner.reader.read(rev);
  const commit = named && (await owner.reader.read(`${named.id}^{commit}`));
  if (!commit) {
    throw new InputError(`${oneLine(rev)} names no commit in ${owner.dir}.`, { fix: 'Give a branch or a commit id.' });
  }
  await fetchFromOwner(repository, commit.id);
  return commit.id;
}

export async function mergeBase(repository: Repository, a: string, b: string): Promise<string | undefined> {
  const [first, second] = await Promise.all([readCommit(repository, a), readCommit(repository, b)]);
  if (first.id === second.id || second.parents.includes(first.id)) return first.id;
  if (first.parents.includes(second.id)) return second.id;
  const args = ['merge-base', first.id, second.id];
  const found = await repository.memo.answers.get(args.join(' '), () => repository.text(args, { accept: [0, 1] }));
  return found || undefined;
}

/** A commit counts as its own ancestor. */
export async function isAncestor(repository: Repository, ancestor: string, descendant: string): Promise<boolean> {
  return (await mergeBase(repository, ancestor, descendant)) === (await readCommit(repository, ancestor)).id;
}

/** The ref is written last, so it shows that all of the commit's history arrived. */
async function fetchFromOwner(repository: Repository, commit: string): Promise<void> {
  const ref = `refs/owner/${commit}`;
  await repository.memo.answers.get(ref, async () => {
    if (await repository.reader.read(ref)) return commit;
    const source = ownerOf(repository).commonDir;
    const options = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--update-shallow'];
    try {
      await porcelain({ gitDir: repository.mirror }, (git) => git.fetch(source, `${commit}:${ref}`, options));
    } catch (error) {
      // Another Relay process may have won the same ref.
      if (await repository.reader.read(ref)) return commit;
      if (!(error instanceof GitError)) throw error;
      throw new EnvironmentError(`Commit ${commit} cannot be copied: ${error.detail}`, {
        fix: 'In a partial clone, run `git config --unset remote.origin.partialclonefilter && git fetch --refetch`. Otherwise run `git fsck`.',
      });
    }
    return commit;
  });
}

async function missingMain(repository: Repository, main: string): Promise<EnvironmentError> {
  const owner = ownerOf(repository);
  const [other] = await ownerBranches(owner);
  if (other) {
    return new EnvironmentError(`${owner.dir} has no branch named ${main}.`, {
      fix: `Name your main branch in relay.yaml, for example \`main: ${other}\`.`,
    });
  }
  if (await owner.reader.read('HEAD')) {
    return new EnvironmentError(`${owner.dir} has no branches.`, {
      fix: `Run \`git branch ${shellQuote(main)}\` there.`,
    });
  }
  return new EnvironmentError(`${owner.dir} has no commits yet.`, {
    fix: 'Make a first commit there: `git add -A && git commit`.',
  });
}
