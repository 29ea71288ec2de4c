import { rawChanges } from '../git/diff.js';
import { ignoredPaths } from '../git/ignored.js';
import { type Edit, editTree, treeOf } from '../git/objects.js';
import { exactPath, MODE, type RawPath, textPath } from '../git/tree.js';
import { Refusal } from '../model/errors.js';
import { type Checkout, expecting } from './drift.js';
import { handOver, type Listing } from './handover.js';
import { ScriptFailure } from './script.js';
import { CommitView, filesOf, takeWritten, WRITTEN_SECTIONS } from './written.js';

/** On an overlay, only what was written is looked at. */
const WRITTEN_LISTING: Listing = { scope: 'written', sections: WRITTEN_SECTIONS + 2 };

interface ChangedPaths {
  /** Tracked paths that may have changed or gone. */
  tracked: RawPath[];
  /** Other files that no .gitignore in the workspace ignores. */
  unignored: RawPath[];
  /** What the worker added to its index, by force or not. */
  staged: RawPath[];
}

/**
 * The workspace's tree, in Relay's own repository. Only the files that may differ from the commit cross, as a bundle.
 * Debris stays behind unless the worker staged it, so that a forced add is judged and not hidden.
 */
export async function captureTree(checkout: Checkout, isSetupOutput: (path: string) => boolean): Promise<string> {
  const { repository, commit } = checkout;
  const view = new CommitView(repository, commit);
  let paths: RawPath[] | undefined;
  const choose = async ({ tracked, unignored, staged }: ChangedPaths): Promise<RawPath[]> => {
    const added = await newFiles(view, [...unignored.filter((path) => !isSetupOutput(textPath(path))), ...staged]);
    paths = [...tracked, ...added];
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
        ([staged = [], tracked = [], others = [], ignored]) => {
          const debris = new Set(ignored);
          return choose({
            tracked,
            unignored: others.filter((path) => !path.endsWith('/') && !debris.has(path)),
            staged,
          });
        },
      );
    }
    if (!work || !paths) return await treeOf(repository, commit);

    const received = await rawChanges(repository, undefined, work);
    const files = new Map(received.map(({ path, after }) => [path, after]));
    const edits: Edit[] = [];
    for (const path of paths) {
      const [before, after] = [await view.entry(path), files.get(path)];
      if (!after || after.mode === MODE.submodule) {
        if (before && before.mode !== MODE.folder) edits.push({ path: exactPath(path), remove: true });
      } else if (before?.id !== after.id || before.mode !== after.mode) edits.push({ path: exactPath(path), ...after });
    }
    return await editTree(repository, commit, edits);
  } catch (error) {
    // The sandbox worked, so the fault lies in what the worker left there.
    throw error instanceof ScriptFailure ? new Refusal(error.message) : error;
  }
}

async function changedOnOverlay(
  checkout: Checkout,
  view: CommitView,
  sections: string[][],
): Promise<ChangedPaths | undefined> {
  const written = takeWritten(sections);
  if (!written) return undefined;
  const [staged = [], ignored] = [sections[0], new Set(sections[1])];
  const touched = [await view.touchedBy(written), await filesOf(view.repository, view.commit, checkout.layerCommit)];
  const tracked = [...new Set(touched.flatMap((files) => [...files.keys()]))];
  return { tracked, unignored: written.leaves.filter((path) => !ignored.has(path)), staged };
}

/** Without an overlay, every file is read. */
async function fullListing({ repository, commit }: Checkout): Promise<Listing> {
  return { scope: 'all', inputs: expecting(await filesOf(repository, commit)), sections: 4 };
}

/** Those of `paths` that the commit lacks, less what the owner's own excludes ignore. */
async function newFiles(view: CommitView, paths: RawPath[]): Promise<RawPath[]> {
  const added: RawPath[] = [];
  for (const path of new Set(paths)) {
    // The list comes from the sandbox.
    if (/(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path)) continue;
    const mode = (await view.entry(path))?.mode ?? MODE.folder;
    if (mode === MODE.folder && !(await view.isInSubmodule(path))) added.push(path);
  }
  const { byOwner } = await ignoredPaths(view.repository, view.commit, added.map(textPath));
  const debris = new Set(byOwner);
  return added.filter((path) => !debris.has(textPath(path)));
}
