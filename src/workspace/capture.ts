import { PassThrough } from 'node:stream';
import { importBundle } from '../git/bundle.js';
import { rawChanges } from '../git/diff.js';
import { ignoredPaths } from '../git/ignored.js';
import { type Edit, editTree, treeOf } from '../git/objects.js';
import { exactPath, MODE, type RawPath, textPath } from '../git/tree.js';
import { Refusal } from '../model/errors.js';
import { INSIDE } from '../sandbox/sandbox.js';
import { type Checkout, COMPARE, expecting } from './drift.js';
import { END_SECTION, nulSeparated, readSections, runScript, ScriptFailure, scratchGit } from './script.js';
import { CommitView, filesOf, LIST_WRITTEN, takeWritten, WRITTEN_LEAVES } from './written.js';

export const MAX_BUNDLE_BYTES = 256 * 2 ** 20;

const PURPOSE = "read the worker's tree";

interface Survey {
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
  try {
    const { tracked, unignored, staged } = await survey(checkout, view);
    const added = await newFiles(view, [...unignored.filter((path) => !isSetupOutput(textPath(path))), ...staged]);
    if (tracked.length + added.length === 0) return await treeOf(repository, commit);

    const received = await rawChanges(repository, undefined, await bundleFiles(checkout, [...tracked, ...added]));
    const files = new Map(received.map(({ path, after }) => [path, after]));
    const edits: Edit[] = [];
    for (const path of [...tracked, ...added]) {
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

async function survey({ runner, repository, commit, layerCommit }: Checkout, view: CommitView): Promise<Survey> {
  const scratch = scratchGit(repository.objectFormat);
  const command = `${LIST_WRITTEN}
if [ -z "$complete" ] || [ -e "$upper/.git/index" ]; then
  git --git-dir=.git diff-index --cached --name-only --diff-filter=A -z ${commit} 2>/dev/null || :
fi; ${END_SECTION}
${scratch}
if [ -s ${WRITTEN_LEAVES} ]; then git check-ignore --no-index -z --stdin <${WRITTEN_LEAVES} || [ $? = 1 ]; fi`;
  const sections = readSections(await runScript(runner, PURPOSE, { command }));
  const written = takeWritten(sections);
  const staged = sections[0] ?? [];
  if (written) {
    const ignored = new Set(sections[1]);
    const touched = [await view.touchedBy(written), await filesOf(repository, commit, layerCommit)];
    const tracked = [...new Set(touched.flatMap((files) => [...files.keys()]))];
    return { tracked, unignored: written.leaves.filter((path) => !ignored.has(path)), staged };
  }
  const [tracked = [], others = []] = readSections(
    await runScript(runner, PURPOSE, {
      command: `${scratch}${COMPARE}git ls-files -z --others --exclude-standard`,
      inputs: expecting(await filesOf(repository, commit)),
    }),
  );
  // Git lists a repository inside the workspace as a folder.
  return { tracked, unignored: others.filter((path) => !path.endsWith('/')), staged };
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

/** Imports a commit that holds only those of `paths` that are files or links in the workspace. */
async function bundleFiles({ runner, repository }: Checkout, paths: RawPath[]): Promise<string> {
  const placeholder = `${MODE.file} ${'1'.repeat(repository.objectFormat === 'sha1' ? 40 : 64)}`;
  // Entered first as if tracked, each path is then updated or dropped by git's own rules for links and folders.
  const command = `${scratchGit(repository.objectFormat)}
git update-index -z --index-info <${INSIDE.input}/paths
git add --update
git commit-tree -m Work $(git write-tree) >$GIT_DIR/work
read -r work <$GIT_DIR/work
printf '# v3 git bundle\\n@object-format=${repository.objectFormat}\\n%s HEAD\\n\\n' $work
git pack-objects --revs --stdout --quiet --window=0 --threads=1 <$GIT_DIR/work`;
  const inputs = { paths: nulSeparated(paths.map((path) => `${placeholder}\t${path}`)) };
  const [bundle, refused] = [new PassThrough(), new AbortController()];
  const [sent, received] = await Promise.allSettled([
    runScript(runner, PURPOSE, { command, inputs, stdout: bundle, signal: refused.signal }).finally(() => bundle.end()),
    importBundle(repository, bundle.iterator({ destroyOnReturn: false }), { maxBytes: MAX_BUNDLE_BYTES })
      .catch((error: unknown) => {
        if (!bundle.writableEnded) refused.abort(error);
        throw error;
      })
      .finally(() => bundle.resume()),
  ]);
  if (sent.status === 'rejected') throw sent.reason;
  if (received.status === 'rejected') throw received.reason;
  return received.value;
}
