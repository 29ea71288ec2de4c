import type { Repository } from '../git/repository.js';
import type { RawPath } from '../git/tree.js';
import { MODE } from '../git/tree.js';
import { INSIDE, type Runner, type RunRequest } from '../sandbox/sandbox.js';
import { END_SECTION, nulSeparated, readSections, runScript, scratchGit } from './script.js';
import { CommitView, type Files, filesOf, LIST_WRITTEN, takeWritten } from './written.js';

/** A sandbox that should hold `commit`, opened on a layer that was checked against `layerCommit`. */
export interface Checkout {
  runner: Runner;
  repository: Repository;
  commit: string;
  layerCommit: string | undefined;
  /** Ends Relay's own scripts too. What ran before them can make them wait for ever, as with a named pipe. */
  signal: AbortSignal | undefined;
}

/**
 * Prints the expected files that differ. The index has no timestamps, so git reads each one. It compares a link with
 * its blob and not with its id, so the links are stored first, as they are now.
 */
export const COMPARE = `if [ -s ${INSIDE.input}/expected ]; then
  [ ! -s ${INSIDE.input}/links ] ||
  GIT_INDEX_FILE=$GIT_DIR/links git update-index --add --remove -z --stdin <${INSIDE.input}/links 2>/dev/null || :
git update-index -z --index-info <${INSIDE.input}/expected
  git update-index -q --refresh >/dev/null || :
  git diff-files --name-only -z
fi; ${END_SECTION}
`;

export function expecting(files: Files): { expected: Buffer; links?: Buffer } {
  const links = [...files].flatMap(([path, { mode }]) => (mode === MODE.link ? [path] : []));
  const expected = nulSeparated([...files].map(([path, { mode, id }]) => `${mode} ${id}\t${path}`));
  return { expected, ...(links.length > 0 && { links: nulSeparated(links) }) };
}

/**
 * The commit's files that the sandbox does not hold byte for byte. What to expect comes from the host, and on an
 * overlay only what was written is read. `first` is a script that prints nothing, to run beforehand in the same run.
 */
export async function findDrift(checkout: Checkout, first?: Omit<RunRequest, 'signal'>): Promise<RawPath[]> {
  const { runner, repository, commit, layerCommit, signal } = checkout;
  const purpose = first ? `check out ${commit}` : 'compare the workspace with its commit';
  const compare = scratchGit(repository.objectFormat) + COMPARE;
  const known = await filesOf(repository, commit, layerCommit);
  const sections = readSections(
    await runScript(runner, purpose, {
      ...first,
      command: `${first?.command ?? ''}\n${layerCommit ? LIST_WRITTEN : ''}${compare}`,
      inputs: { ...first?.inputs, ...expecting(known) },
      signal,
    }),
  );
  if (!layerCommit) return sections[0] ?? [];

  const written = takeWritten(sections);
  const suspects = await (written
    ? new CommitView(repository, commit).touchedBy(written)
    : filesOf(repository, commit));
  for (const path of known.keys()) suspects.delete(path);
  const drifted = sections[0] ?? [];
  if (suspects.size === 0) return drifted;
  const request = { command: compare, inputs: expecting(suspects), signal };
  return [...drifted, ...(readSections(await runScript(runner, purpose, request))[0] ?? [])].sort();
}
