import { isAncestor, mergeBase } from '../git/base.js';
import { treeOf } from '../git/objects.js';
import { rebuildOn } from '../git/rebuild.js';
import type { Repository } from '../git/repository.js';
import { Refusal } from '../model/errors.js';

/** `main` and `integration` as one tree. Conflicts leave their markers in it. */
export async function combine(
  repository: Repository,
  main: string,
  integration: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const answer = await repository.memo.answers.get(`combine ${main} ${integration}`, async () => {
    const shared = await lastShared(repository, main, integration);
    const oldBase = shared && ((await squashedIn(repository, main, integration, shared)) ?? shared);
    if (!oldBase) throw new Refusal(`${main} and ${integration} share no history.`);
    return JSON.stringify(await rebuildOn(repository, { oldBase, commit: main, newBase: integration }));
  });
  return JSON.parse(answer);
}

/** A forge that squashes a commit keeps its tree and drops its parents, so Relay remembers each that it pushes by its tree. */
export async function rememberPushed(repository: Repository, commit: string): Promise<void> {
  await repository.git(['update-ref', pushedRef(await treeOf(repository, commit)), commit]);
}

function pushedRef(tree: string): string {
  return `refs/pushed/${tree}`;
}

/**
 * The newest commit of `main` whose changes a squash has brought into `integration` since `shared`. Without it, a change
 * that came in so and was then reverted on `main` would look like the integration branch's own, and be promoted.
 */
async function squashedIn(
  repository: Repository,
  main: string,
  integration: string,
  shared: string,
): Promise<string | undefined> {
  for (const { tree } of await commitsIn(repository, [integration, `^${main}`, `^${shared}`])) {
    const original = (await repository.reader.read(pushedRef(tree)))?.id;
    const held = original && (await mergeBase(repository, main, original));
    if (held && !(await isAncestor(repository, held, integration))) return held;
  }
  return undefined;
}

/** The newest commit of `integration` that `main` has too, as itself or as a squashed or rebased copy. */
export async function lastShared(
  repository: Repository,
  main: string,
  integration: string,
): Promise<string | undefined> {
  const onMain = await commitsIn(repository, [main, `^${integration}`]);
  return (await copiedCommit(repository, main, integration, onMain)) ?? mergeBase(repository, main, integration);
}

/** The commits of `integration` after that one, newest first. */
export async function sinceShared(repository: Repository, main: string, integration: string): Promise<Summary[]> {
  const shared = await lastShared(repository, main, integration);
  return commitsIn(repository, [integration, `^${main}`, ...(shared ? [`^${shared}`] : [])]);
}

/** Whether `main` has all that `integration` has, though a squash or a rebase gave it other commits. */
export async function contains(repository: Repository, main: string, integration: string): Promise<boolean> {
  if (await isAncestor(repository, integration, main)) return true;
  const wanted = await treeOf(repository, main);
  if (await isAncestor(repository, main, integration)) return wanted === (await treeOf(repository, integration));
  const { tree, conflicts } = await combine(repository, main, integration);
  return conflicts.length === 0 && tree === wanted;
}

/** The commits of `integration` that `main` has in no form, newest first. */
export async function unpromoted(repository: Repository, main: string, integration: string): Promise<Summary[]> {
  if (!(await isAncestor(repository, main, integration))) return sinceShared(repository, main, integration);
  const copied = await copiedCommit(repository, main, integration, [{ tree: await treeOf(repository, main) }]);
  return commitsIn(repository, [integration, `^${main}`, ...(copied ? [`^${copied}`] : [])]);
}

/** Whether `tip` holds the change that `commit` made to `base`, as that commit or as a copy. */
export async function holdsChange(
  repository: Repository,
  tip: string,
  { base, commit }: { base: string; commit: string },
): Promise<boolean> {
  if (await isAncestor(repository, commit, tip)) return true;
  const { tree, conflicts } = await rebuildOn(repository, { oldBase: base, commit, newBase: tip });
  return conflicts.length === 0 && tree === (await treeOf(repository, tip));
}

export interface Summary {
  id: string;
  tree: string;
  parents: number;
}

/** The newest commit of `integration` whose tree is that of one of `copies`: the last that was promoted. */
async function copiedCommit(
  repository: Repository,
  main: string,
  integration: string,
  copies: { tree: string }[],
): Promise<string | undefined> {
  const trees = new Set(copies.map(({ tree }) => tree));
  return (await commitsIn(repository, [integration, `^${main}`])).find(({ tree }) => trees.has(tree))?.id;
}

/** The commits in a range that name a spec in their trailer, newest first. Anyone can write one, so it proves nothing. */
export async function specTrailers(
  repository: Repository,
  range: string[],
  trailer: 'Relay-Spec' | 'Relay-Revert' = 'Relay-Spec',
): Promise<{ commit: string; spec: string }[]> {
  const log = await repository.text(['log', '-z', '--format=%H%n%B', `--grep=${trailer}: `, ...range, '--']);
  return log.split('\0').flatMap((entry) =>
    [...entry.matchAll(new RegExp(`^\\s*${trailer}: (\\S+)$`, 'gm'))].map(([, spec = '']) => ({
      commit: entry.slice(0, entry.indexOf('\n')),
      spec,
    })),
  );
}

export async function commitsIn(repository: Repository, range: string[]): Promise<Summary[]> {
  const lines = await repository.text(['log', '--topo-order', '--format=%H %T %P', ...range, '--']);
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => line.trim().split(' '))
    .map(([id = '', tree = '', ...parents]) => ({ id, tree, parents: parents.length }));
}
