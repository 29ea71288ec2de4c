import type { RawPath } from '../git/tree.js';
import { MODE } from '../git/tree.js';
import { nulSeparated, readSections, runScript, type Script, type ScriptPlace } from './script.js';
import { CommitView, type Files, filesOf, takeWritten } from './written.js';

/** A sandbox that should hold `commit`, opened on a layer that was checked against `layerCommit`. */
export interface Checkout extends ScriptPlace {
  commit: string;
  layerCommit: string | undefined;
}

const COMPARE: Script = { name: 'drift.sh', args: [] };

/** The inputs that `list_differing` in changes.sh compares the workspace with. */
export function expecting(files: Files): { expected: Buffer; links?: Buffer } {
  const links = [...files].flatMap(([path, { mode }]) => (mode === MODE.link ? [path] : []));
  const expected = nulSeparated([...files].map(([path, { mode, id }]) => `${mode} ${id}\t${path}`));
  return { expected, ...(links.length > 0 && { links: nulSeparated(links) }) };
}

/**
 * The commit's files that the sandbox does not hold byte for byte. What to expect comes from the host, and on an
 * overlay only what was written is read. `script` may be one that does other work first, in the same run.
 */
export async function findDrift(checkout: Checkout, script: Script = COMPARE): Promise<RawPath[]> {
  const { repository, commit, layerCommit } = checkout;
  const purpose = script === COMPARE ? 'compare the workspace with its commit' : `check out ${commit}`;
  const known = await filesOf(repository, commit, layerCommit);
  const sections = readSections(
    await runScript(checkout, purpose, {
      ...script,
      args: [layerCommit ? 'written' : 'all', ...script.args],
      inputs: { ...script.inputs, ...expecting(known) },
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
  const request = { ...COMPARE, args: ['all'], inputs: expecting(suspects) };
  return [...drifted, ...(readSections(await runScript(checkout, purpose, request))[0] ?? [])].sort();
}
