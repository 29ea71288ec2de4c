import { changesBetween } from '../git/diff.js';
import { type Edit, editTree } from '../git/objects.js';
import type { JudgeContext } from '../grading/context.js';
import { within } from '../grading/paths.js';
import { changesCode } from '../grading/proof/code-change.js';
import { DOCUMENTATION_FOLDERS, DOCUMENTS } from '../grading/proof/exemption.js';
import { onBaseCode } from '../grading/proof/variant.js';
import { Refusal } from '../model/errors.js';
import type { Spec } from '../model/formats.js';
import { matcher } from '../model/globs.js';
import type { Workbench } from '../workspace/bench.js';

/** It allows all that the policy does, and brings no test: a commit must prove itself. */
export const BACKTEST_SPEC: Spec = {
  id: 'backtest',
  goal: 'Make a past change again.',
  done: ['The change is made.'],
  risk: 'low',
  scope: ['**'],
};

const DOT_FILES = ['**/.*', '**/.*/**'];

type Project = Pick<Workbench, 'repository' | 'policy'>;

/** Whether a commit changes the project's code, and not only its tests, docs, comments, manifests or tools' settings. */
export async function isCodeChange(project: Project, parent: string, commit: string): Promise<boolean> {
  const { repository, policy } = project;
  const inProject = within(policy, BACKTEST_SPEC.scope);
  const isNoCode = within(policy, [...policy.locked, ...policy.setup_inputs, ...DOT_FILES, DOCUMENTATION_FOLDERS]);
  try {
    const changes = await changesBetween(repository, parent, commit);
    const sources = changes.filter(({ path }) => inProject(path) && !isNoCode(path));
    return await changesCode(readingOnly(project, parent), sources);
  } catch (error) {
    // A change that Relay will not even read belongs in the table, as refused.
    if (error instanceof Refusal) return true;
    throw error;
  }
}

/** The commit's tree, less what it changes outside the project's folder. */
export async function projectTree(project: Project, parent: string, commit: string): Promise<string> {
  const inProject = within(project.policy, BACKTEST_SPEC.scope);
  return editTree(project.repository, parent, await editsTo(project, parent, commit, inProject));
}

/** The candidate's tests and documents on its parent's code. */
export async function treeWithoutCode(project: Project, parent: string, candidate: string): Promise<string> {
  const tests = await onBaseCode(readingOnly(project, parent), candidate);
  return editTree(project.repository, tests, await editsTo(project, parent, candidate, matcher(DOCUMENTS)));
}

async function editsTo(
  { repository }: Project,
  from: string,
  to: string,
  isWanted: (path: string) => boolean,
): Promise<Edit[]> {
  return (await changesBetween(repository, from, to))
    .filter(({ path }) => isWanted(path))
    .map(({ path, after }): Edit => (after ? { path, ...after } : { path, remove: true }));
}

/** For the parts of judging that read only git objects. */
function readingOnly({ repository, policy }: Project, base: string): JudgeContext {
  const noRun = (): Promise<never> => Promise.reject(new Error('Reading a change needs no run.'));
  return { repository, policy, base, spec: BACKTEST_SPEC, read: noRun, obtain: noRun };
}
