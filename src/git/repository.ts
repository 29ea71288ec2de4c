import { existsSync } from 'node:fs';
import { appendFile, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { EnvironmentError, hasCode, InputError } from '../model/errors.js';
import { Memo } from './memo.js';
import { type GitObject, ObjectReader } from './object-reader.js';
import { type ObjectFormat, type OwnerRepository, openOwner } from './owner.js';
import { porcelain } from './porcelain.js';
import { type GitOptions, runGit } from './run.js';

export interface Entry {
  /** Six octal digits, as `git ls-tree` prints them. */
  mode: string;
  id: string;
}

/** By raw path. */
export type Tree = ReadonlyMap<string, Entry>;

/** Relay's own bare repository. No sandbox sees it, and no setting, hook or attribute of the owner's applies in it. */
export interface Repository {
  mirror: string;
  objectFormat: ObjectFormat;
  /** Absent for an export. */
  owner?: OwnerRepository;
  git(args: string[], options?: GitOptions): Promise<Buffer>;
  /** The output without its last line end. */
  text(args: string[], options?: GitOptions): Promise<string>;
  reader: ObjectReader;
  memo: { objects: Memo<GitObject>; trees: Memo<Tree>; packs: Memo<Buffer>; answers: Memo<string> };
}

/** Records name commits by id alone, so nothing in the mirror is ever pruned. */
const MIRROR_CONFIG = `[gc]
	pruneExpire = never
	cruftPacks = true
[fetch]
	unpackLimit = 1
`;

export async function openRepository(options: {
  repo?: string;
  mirror: string;
  objectFormat?: ObjectFormat;
}): Promise<Repository> {
  const mirror = resolve(options.mirror);
  const place = [`--git-dir=${mirror}`];
  const owner = options.repo === undefined ? undefined : await openOwner(options.repo);
  const wanted = owner?.objectFormat ?? options.objectFormat;
  if (!existsSync(join(mirror, 'HEAD'))) await createMirror(mirror, wanted ?? 'sha1');

  const git: Repository['git'] = (args, gitOptions) => runGit(place, args, gitOptions);
  const text: Repository['text'] = async (...call) => (await git(...call)).toString().replace(/\n$/, '');
  const objectFormat = (await text(['rev-parse', '--show-object-format'])) as ObjectFormat;
  if (wanted && wanted !== objectFormat) {
    throw new EnvironmentError(`The repository uses ${wanted} objects, but this home was made for ${objectFormat}.`, {
      fix: 'Run `relay init` with a new home for it.',
    });
  }
  const memo = {
    objects: new Memo<GitObject>(2 ** 20, ({ content }) => content.length + 4096),
    trees: new Memo<Tree>(20_000, (tree) => tree.size + 10),
    packs: new Memo<Buffer>(2 ** 20, (pack) => pack.length + 8192),
    answers: new Memo<string>(2 ** 20, (answer) => answer.length + 4096),
  };
  return { mirror, objectFormat, owner, git, text, reader: new ObjectReader(place), memo };
}

export function ownerOf({ owner }: Repository): OwnerRepository {
  if (!owner) throw new InputError('An export has no repository behind it.', { fix: 'Run this in a Relay home.' });
  return owner;
}

/** Made aside and renamed, since two commands may start at once. */
async function createMirror(mirror: string, objectFormat: ObjectFormat): Promise<void> {
  await mkdir(dirname(mirror), { recursive: true });
  const draft = await mkdtemp(`${mirror}.new-`);
  try {
    await porcelain({ gitDir: draft }, (git) => git.init(true, [`--object-format=${objectFormat}`]));
    await appendFile(join(draft, 'config'), MIRROR_CONFIG);
    await rename(draft, mirror);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  }
}
