import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Repository } from './repository.js';
import { below, childrenOf, type RawPath, readTree, type Tree } from './tree.js';

/** What .gitattributes asks for a text file. Blobs hold LF either way. */
export interface LineEnds {
  /** With `text=auto`, the content decides whether it is text. */
  auto: boolean;
  /** Whether a checkout has CRLF. */
  crlf: boolean;
}

/** For those of `paths` whose line ends git converts, by the commit's own attributes. */
export async function lineEndsOf(
  repository: Repository,
  commit: string,
  paths: RawPath[],
): Promise<Map<RawPath, LineEnds>> {
  const found = new Map<RawPath, LineEnds>();
  const entries = await attributeFiles(repository, commit, paths);
  if (entries.length === 0) return found;
  const scratch = await mkdtemp(join(repository.mirror, 'objects', 'tmp_attributes-'));
  const git = (args: string[], records: string[]): Promise<Buffer> =>
    repository.git(args, {
      env: { GIT_INDEX_FILE: join(scratch, 'index') },
      input: Buffer.from(records.map((record) => `${record}\0`).join(''), 'latin1'),
    });
  try {
    await git(['update-index', '-z', '--index-info'], entries);
    const answer = await git(['check-attr', '--cached', '-z', '--stdin', 'text', 'crlf', 'eol'], paths);
    const fields = answer.toString('latin1').split('\0');
    for (const [index, path] of paths.entries()) {
      const [text, formerName, eol] = [2, 5, 8].map((field) => fields[index * 9 + field] as string);
      const kind = [text, formerName].find((value) => /^(set|unset|auto|input)$/.test(value as string));
      if (kind === 'unset' || (!kind && eol !== 'lf' && eol !== 'crlf')) continue;
      found.set(path, { auto: kind === 'auto', crlf: eol === 'crlf' });
    }
    return found;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The .gitattributes files that can bear on `paths`, as entries of an index. */
async function attributeFiles(repository: Repository, commit: string, paths: RawPath[]): Promise<string[]> {
  const folders = new Map<RawPath, Tree>();
  for (const path of paths) {
    let [folder, tree] = ['', folders.get('') ?? (await readTree(repository, commit))];
    folders.set(folder, tree);
    for (const name of path.split('/').slice(0, -1)) {
      folder = below(folder, name);
      tree = folders.get(folder) ?? (await childrenOf(repository, tree.get(name)));
      folders.set(folder, tree);
    }
  }
  return [...folders].flatMap(([folder, tree]) => {
    const entry = tree.get('.gitattributes');
    return entry?.mode.startsWith('100') ? [`${entry.mode} ${entry.id}\t${below(folder, '.gitattributes')}`] : [];
  });
}

/** The file that a checkout makes of a blob. This and `asBlob` follow git's convert.c. */
export function asFile(blob: Buffer, { auto, crlf }: LineEnds): Buffer {
  if (!crlf || (auto && (blob.includes('\r') || isBinary(blob)))) return blob;
  return Buffer.from(blob.toString('latin1').replace(/\r?\n/g, '\r\n'), 'latin1');
}

/** The blob that `git add` makes of a file, where `before` is the blob that it had. */
export function asBlob(file: Buffer, { auto }: LineEnds, before?: Buffer): Buffer {
  if (auto && (isBinary(file) || (before?.includes('\r\n') && !isBinary(before)))) return file;
  return Buffer.from(file.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
}

const [TAB, LF, CR, END_OF_FILE, DELETE] = [9, 10, 13, 26, 127];
const PRINTABLE_CONTROLS = [8, TAB, 12, 27];

function isBinary(content: Buffer): boolean {
  let [printable, other] = [0, content.at(-1) === END_OF_FILE ? -1 : 0];
  for (let at = 0; at < content.length; at += 1) {
    const byte = content[at] as number;
    if (byte === 0 || (byte === CR && content[at + 1] !== LF)) return true;
    if (byte === CR || byte === LF) continue;
    if (byte === DELETE || (byte < 32 && !PRINTABLE_CONTROLS.includes(byte))) other += 1;
    else printable += 1;
  }
  return printable >> 7 < other;
}
