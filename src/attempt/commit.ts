import { isDeepStrictEqual } from 'node:util';
import { commitMessage } from '../delivery/commit-message.js';
import { writeCommit } from '../git/commit.js';
import { changesBetween } from '../git/diff.js';
import { readCommit } from '../git/objects.js';
import { candidateTree } from '../grading/candidate.js';
import { within } from '../grading/paths.js';
import { DOCUMENTATION_FOLDERS, DOCUMENTS } from '../grading/proof/exemption.js';
import { workerOf } from '../model/facts.js';
import type { Attempt } from './context.js';

/** The commit of a worker's tree, as it is graded and as it would land. */
export async function commitCandidate({ runtime, launch, spec }: Attempt, workersTree: string): Promise<string> {
  const { repository, config, store } = runtime;
  const { base, seed } = launch;
  const { policy } = config;
  const tree = await candidateTree(repository, { base, spec, policy, tree: workersTree });
  const changes = await changesBetween(repository, base, tree);
  const all = (globs: readonly string[]): boolean => changes.map(({ path }) => path).every(within(policy, globs));
  const kinds = { test: policy.tests, docs: [...DOCUMENTS, DOCUMENTATION_FOLDERS], dependencies: policy.setup_inputs };
  const only = (Object.keys(kinds) as (keyof typeof kinds)[]).find((kind) => all(kinds[kind]));
  const worker = workerOf(launch, store.progress(spec.id).rounds);
  const approved = launch.authority.kind === 'approval';
  const message = await commitMessage(repository, {
    spec,
    base,
    changes,
    only,
    approved,
    worker,
    author: seed?.author,
  });

  // Work that is only graded again keeps its commit, and so its CI runs.
  const earlier = seed && seed.kind !== 'submitted' && (await readCommit(repository, seed.commit));
  if (earlier && isDeepStrictEqual([earlier.tree, earlier.parents, earlier.message], [tree, [base], `${message}\n`]))
    return earlier.id;
  return writeCommit(repository, config.commits, { tree, parents: [base], message, author: seed?.author?.identity });
}
