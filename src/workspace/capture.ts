import { rawChanges } from '../git/diff.js';
import { ignoredPaths } from '../git/ignored.js';
import { type Edit, editTree, treeOf } from '../git/objects.js';
import { exactPath, MODE, type RawPath, textPath } from '../git/tree.js';
import { Refusal } from '../model/errors.js';
import { type Checkout, COMPARE, expecting } from './drift.js';
import { handOver, type Listing } from './handover.js';
import { END_SECTION, ScriptFailure, scratchGit } from './script.js';
import { CommitView, filesOf, LIST_WRITTEN, takeWritten, WRITTEN_LEAVES, WRITTEN_SECTIONS } from './written.js';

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
    let work = await handOver(checkout, writtenListing(checkout), async (sections) => {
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

function listStaged(commit: string): string {
  return `git --git-dir=.git diff-index --cached --name-only --diff-filter=A -z ${commit} 2>/dev/null || :`;
}

/** On an overlay, only what was written is looked at. */
function writtenListing({ repository, commit }: Checkout): Listing {
  const command = `${LIST_WRITTEN}
if [ "$complete" ] && [ -e "$upper/.git/index" ]; then ${listStaged(commit)}; fi; ${END_SECTION}
${scratchGit(repository.objectFormat)}
if [ -s ${WRITTEN_LEAVES} ]; then git check-ignore --no-index -z --stdin <${WRITTEN_LEAVES} || [ $? = 1 ]; fi
${END_SECTION}`;
  return { command, sections: WRITTEN_SECTIONS + 2 };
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

/** Git lists a repository inside the workspace as a folder, so its files are found apart. Then come those ignored. */
const LIST_OTHERS = `git ls-files -z --others --exclude-standard >$GIT_DIR/others
grep -z '/$' $GIT_DIR/others | xargs -0 sh -c 'for dir; do find "./$dir" -name .git -prune -o ! -type d -print0; done' sh >$GIT_DIR/nested
cat $GIT_DIR/others $GIT_DIR/nested; ${END_SECTION}
if [ -s $GIT_DIR/nested ]; then git check-ignore --no-index -z --stdin <$GIT_DIR/nested || [ $? = 1 ]; fi; ${END_SECTION}`;

/** Without one, every file is read. */
async function fullListing({ repository, commit }: Checkout): Promise<Listing> {
  const command = `${listStaged(commit)}; ${END_SECTION}
${scratchGit(repository.objectFormat)}${COMPARE}${LIST_OTHERS}`;
  return { command, inputs: expecting(await filesOf(repository, commit)), sections: 4 };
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
