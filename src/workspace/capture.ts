import { ignoredPaths } from '../git/ignored.js';
import { asBlob, asFile, lineEndsOf } from '../git/line-ends.js';
import { type Edit, editTree, readBlobs, treeOf } from '../git/objects.js';
import { exactPath, MODE, type RawPath, textPath } from '../git/tree.js';
import { Refusal } from '../model/errors.js';
import { type Checkout, expecting } from './drift.js';
import { handOver, type Listing } from './handover.js';
import { isGitDebris, leftOutHints } from './left-out.js';
import { ScriptFailure } from './script.js';
import { CommitView, filesOf, takeWritten, WRITTEN_SECTIONS } from './written.js';

/** On an overlay, only what was written is looked at. */
const WRITTEN_LISTING: Listing = { scope: 'written', sections: WRITTEN_SECTIONS + 4 };

interface ChangedPaths {
  /** Tracked paths that may have changed or gone. */
  tracked: RawPath[];
  /** Other files that no .gitignore in the workspace ignores. */
  unignored: RawPath[];
  /** What the worker added to its index, by force or not. */
  staged: RawPath[];
  /** Files, or whole folders, that a .gitignore in the workspace ignores. */
  ignored: RawPath[];
  /** The sections of `list_git_state` in capture.sh. */
  gitState: RawPath[][];
}

export interface Captured {
  tree: string;
  /** Sentences on work that is not in the tree. */
  hints: string[];
}

/**
 * The workspace's tree, in Relay's own repository. Only the files that may differ from the commit cross, as a bundle.
 * Debris stays behind unless the worker staged it, so that a forced add is judged and not hidden.
 */
export async function captureTree(checkout: Checkout, isSetupOutput: (path: string) => boolean): Promise<Captured> {
  const { repository, commit } = checkout;
  const view = new CommitView(repository, commit);
  let paths: RawPath[] | undefined;
  let hints: string[] = [];
  const choose = async ({ tracked, unignored, staged, ignored, gitState }: ChangedPaths): Promise<RawPath[]> => {
    const [gitFolders = [], refs = []] = gitState;
    const isWorkers = (path: RawPath): boolean => !isSetupOutput(textPath(path));
    const fresh = await newFiles(view, gitFolders, [...unignored.filter(isWorkers), ...staged]);
    const byOwner = new Set((await ignoredPaths(repository, commit, fresh.map(textPath))).byOwner);
    const added = fresh.filter((path) => !byOwner.has(textPath(path)));
    paths = [...tracked, ...added];
    const untracked = async (folder: RawPath): Promise<RawPath[]> => ((await view.entry(folder)) ? [] : [folder]);
    hints = leftOutHints({
      ignored: without([...ignored.filter(isWorkers), ...fresh], paths),
      gitFolders: (await Promise.all(gitFolders.map(untracked))).flat(),
      refs,
    });
    return paths;
  };
  try {
    let work = await handOver(checkout, WRITTEN_LISTING, async (sections) => {
      const changed = await changedOnOverlay(checkout, view, sections);
      return changed ? choose(changed) : [];
    });
    if (!paths) {
      work = await handOver(
        checkout,
        await fullListing(checkout),
        ([staged = [], tracked = [], others = [], ignored = [], ...gitState]) => {
          const unignored = without(others, ignored).filter((path) => !path.endsWith('/'));
          return choose({ tracked, unignored, staged, ignored, gitState });
        },
      );
    }
    if (!work || !paths) return { tree: await treeOf(repository, commit), hints };
    return { tree: await editTree(repository, commit, await editsIn(checkout, view, work, paths)), hints };
  } catch (error) {
    // The sandbox worked, so the fault lies in what the worker left there.
    throw error instanceof ScriptFailure ? new Refusal(error.message) : error;
  }
}

/** How the received commit `work` differs in `paths`, with line ends as `git add` would store them. */
async function editsIn(checkout: Checkout, view: CommitView, work: string, paths: RawPath[]): Promise<Edit[]> {
  const { repository, commit, asClone } = checkout;
  const files = await filesOf(repository, work);
  const lineEnds = await lineEndsOf(repository, commit, asClone ? [...files.keys()] : []);
  const edits: Edit[] = [];
  for (const path of paths) {
    const [before, after, ends] = [await view.entry(path), files.get(path), lineEnds.get(path)];
    if (!after) {
      if (before && before.mode !== MODE.folder) edits.push({ path: exactPath(path), remove: true });
    } else if (ends && after.mode !== MODE.link && before?.id !== after.id) {
      const ids = [after.id, ...(before?.mode.startsWith('100') ? [before.id] : [])];
      const [file, blob] = (await readBlobs(repository, ids)) as [Buffer, Buffer?];
      const content = blob && file.equals(asFile(blob, ends)) ? blob : asBlob(file, ends, blob);
      if (content !== blob || before?.mode !== after.mode)
        edits.push({ path: exactPath(path), content, mode: after.mode });
    } else if (before?.id !== after.id || before.mode !== after.mode) edits.push({ path: exactPath(path), ...after });
  }
  return edits;
}

function without(paths: RawPath[], others: RawPath[]): RawPath[] {
  const dropped = new Set(others);
  return paths.filter((path) => !dropped.has(path));
}

async function changedOnOverlay(
  checkout: Checkout,
  view: CommitView,
  sections: string[][],
): Promise<ChangedPaths | undefined> {
  const written = takeWritten(sections);
  if (!written) return undefined;
  const [staged = [], ignored = [], ...gitState] = sections;
  const touched = [await view.touchedBy(written), await filesOf(view.repository, view.commit, checkout.layerCommit)];
  const tracked = [...new Set(touched.flatMap((files) => [...files.keys()]))];
  return { tracked, unignored: without(written.leaves, ignored), staged, ignored, gitState };
}

/** Without an overlay, every file is read. */
async function fullListing({ repository, commit }: Checkout): Promise<Listing> {
  return { scope: 'all', inputs: expecting(await filesOf(repository, commit)), sections: 6 };
}

/** Those of `paths` that the commit lacks, less git's own debris. */
async function newFiles(view: CommitView, gitFolders: RawPath[], paths: RawPath[]): Promise<RawPath[]> {
  const added: RawPath[] = [];
  for (const path of new Set(paths)) {
    // The list comes from the sandbox.
    if (/(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path) || (await isGitDebris(view, gitFolders, path))) continue;
    const mode = (await view.entry(path))?.mode ?? MODE.folder;
    if (mode === MODE.folder && !(await view.isInSubmodule(path))) added.push(path);
  }
  return added;
}
