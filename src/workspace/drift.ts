import { asFile, lineEndsOf } from '../git/line-ends.js';
import { readBlobs } from '../git/objects.js';
import { ObjectBatch } from '../git/store.js';
import type { RawPath } from '../git/tree.js';
import { MODE } from '../git/tree.js';
import type { ShownRef } from '../model/formats.js';
import { nulSeparated, readSections, runScript, type Script, type ScriptPlace } from './script.js';
import { CommitView, type Files, filesOf, takeWritten } from './written.js';

/** A sandbox that should hold `commit`, opened on a layer that was checked against `layerCommit`. */
export interface Checkout extends ScriptPlace {
  commit: string;
  layerCommit: string | undefined;
  /** The refs to show, where they are not to stay as the layer has them. */
  refs?: ShownRef[];
}

const COMPARE: Script = { name: 'drift.sh', args: [] };

/** The inputs that `list_differing` in changes.sh compares the workspace with. */
export function expecting(files: Files): { expected: Buffer; links?: Buffer } {
  const links = [...files].flatMap(([path, { mode }]) => (mode === MODE.link ? [path] : []));
  const expected = nulSeparated([...files].map(([path, { mode, id }]) => `${mode} ${id}\t${path}`));
  return { expected, ...(links.length > 0 && { links: nulSeparated(links) }) };
}

/**
 * The commit's files that the sandbox does not hold as committed or as checked out. What to expect comes from the host, and on an
 * overlay only what was written is read. `script` may be one that does other work first, in the same run.
 */
export async function findDrift(checkout: Checkout, script: Script = COMPARE): Promise<RawPath[]> {
  const { repository, commit, asClone } = checkout;
  const purpose = script === COMPARE ? 'compare the workspace with its commit' : `check out ${commit}`;
  const differing = await differingFromBlobs(checkout, purpose, script);
  if (!asClone) return differing;
  const [view, converted]: [CommitView, Files] = [new CommitView(repository, commit), new Map()];
  for (const [path, ends] of await lineEndsOf(repository, commit, differing)) {
    const entry = ends.crlf ? await view.entry(path) : undefined;
    if (!entry || entry.mode === MODE.link) continue;
    const [blob] = await readBlobs(repository, [entry.id]);
    converted.set(path, { ...entry, id: new ObjectBatch(repository).add('blob', asFile(blob as Buffer, ends)) });
  }
  return [...differing.filter((path) => !converted.has(path)), ...(await compare(checkout, purpose, converted))].sort();
}

async function compare(checkout: Checkout, purpose: string, files: Files): Promise<RawPath[]> {
  if (files.size === 0) return [];
  const request = { ...COMPARE, args: ['all'], inputs: expecting(files) };
  return readSections(await runScript(checkout, purpose, request))[0] ?? [];
}

async function differingFromBlobs(checkout: Checkout, purpose: string, script: Script): Promise<RawPath[]> {
  const { repository, commit, layerCommit } = checkout;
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
  return [...(sections[0] ?? []), ...(await compare(checkout, purpose, suspects))].sort();
}
