import { type RawPath, textPath } from '../git/tree.js';
import { listed, oneLine } from '../model/text.js';
import type { CommitView } from './written.js';

/** What `git merge`, `git mergetool`, `git apply --reject` and `patch` leave beside a file. */
const MERGE_LEFTOVER = /\.(orig|rej)$|_(BACKUP|BASE|LOCAL|REMOTE)_\d+(?=(\.[^./]*)?$)/;

/** What tools write, and nobody means to deliver. Below `src`, a folder such as `build` may well be source. */
const TOOL_OUTPUT =
  /(^|\/)(\.[^/]+|node_modules|venv|__pycache__|[^/]+\.(egg-info|log|pyc|tsbuildinfo|o|class))(\/|$)|^(?!(.*\/)?src\/)(.*\/)?(dist|build|out|target|coverage)\//;

/** Whether a new file is git's own state: in one of `gitFolders`, or left over from a merge of a tracked file. */
export async function isGitDebris(view: CommitView, gitFolders: RawPath[], path: RawPath): Promise<boolean> {
  for (const folder of gitFolders) if (path.startsWith(`${folder}/`) && !(await view.entry(folder))) return true;
  return MERGE_LEFTOVER.test(path) && (await view.entry(path.replace(MERGE_LEFTOVER, ''))) !== undefined;
}

/** Sentences on work that the worker may think it has handed in. */
export function leftOutHints(left: { ignored: RawPath[]; gitFolders: RawPath[]; refs: RawPath[] }): string[] {
  const hint = (text: string, paths: RawPath[]): string[] =>
    paths.length > 0 ? [text.replace('%', () => listed(paths.map((path) => oneLine(textPath(path), 100)).sort()))] : [];
  const branches = left.refs.filter((ref) => ref !== 'refs/stash').map((ref) => ref.replace('refs/heads/', ''));
  return [
    ...hint(
      'Left out, because git ignores it: %. If that is source, move it or change the ignore rule.',
      left.ignored.filter((path) => !TOOL_OUTPUT.test(path)),
    ),
    ...hint("Left out, as a linked worktree or git's own folder: %.", left.gitFolders),
    ...hint('Only the working tree is graded, and work was left on another branch: %.', branches),
    ...(left.refs.includes('refs/stash') ? ['Only the working tree is graded, and work was left in a stash.'] : []),
  ];
}
