import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { execa } from 'execa';
import { sha256 } from '../model/digest.js';
import { entriesAt, MODE, readBlobs, treeOf } from './objects.js';
import type { Repository } from './repository.js';

/**
 * Which of `paths` the base's .gitignore files ignore, and which only the owner's own excludes do. As in git, a path
 * that the base tracks is never ignored.
 */
export async function ignoredPaths(
  repository: Repository,
  base: string,
  paths: readonly string[],
): Promise<{ byBase: string[]; byOwner: string[] }> {
  const found = { byBase: [] as string[], byOwner: [] as string[] };
  const tracked = await entriesAt(repository, base, paths);
  const added = paths.filter((path) => (tracked.get(path)?.mode ?? MODE.folder) === MODE.folder);
  if (added.length === 0) return found;

  const excludes = await ownerExcludes(repository);
  // An attempt asks about the same paths at three gates.
  const question = sha256(
    JSON.stringify([await treeOf(repository, base), excludes.toString('latin1'), added.toSorted()]),
  );
  const answer = await repository.memo.answers.get(question, () => checkIgnore(repository, base, added, excludes));
  const fields = answer.split('\0');
  for (let at = 0; at + 4 < fields.length; at += 4) {
    const [source = '', , pattern = '', path = ''] = fields.slice(at, at + 4);
    // Git names a .gitignore by its relative path.
    if (!pattern.startsWith('!')) found[isAbsolute(source) ? 'byOwner' : 'byBase'].push(path.slice(2));
  }
  return found;
}

async function checkIgnore(repository: Repository, base: string, paths: string[], excluded: Buffer): Promise<string> {
  const scratch = mkdtempSync(join(repository.mirror, 'objects', 'tmp_ignore-'));
  try {
    const [tree, excludes] = [join(scratch, 'tree'), join(scratch, 'excludes')];
    writeFileSync(excludes, excluded);
    await writeIgnoreFiles(repository, base, paths, tree);
    const place = ['-C', tree, `--work-tree=${tree}`, '-c', `core.excludesFile=${excludes}`];
    // The leading `./` keeps a name that starts with a colon from being read as pathspec magic.
    const input = paths.map((path) => `./${path}\0`).join('');
    const args = [...place, 'check-ignore', '--no-index', '--verbose', '-z', '--stdin'];
    return await repository.text(args, { input, accept: [0, 1] });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Only those that can bear on `paths`. */
async function writeIgnoreFiles(repository: Repository, base: string, paths: string[], into: string): Promise<void> {
  const folders = new Set(['.']);
  for (const path of paths) for (let dir = dirname(path); !folders.has(dir); dir = dirname(dir)) folders.add(dir);
  const names = [...folders].map((folder) => join(folder, '.gitignore'));
  mkdirSync(into);
  for (const [path, { mode, id }] of await entriesAt(repository, base, names)) {
    if (!mode.startsWith('100') || !join(into, path).startsWith(`${into}/`)) continue;
    mkdirSync(dirname(join(into, path)), { recursive: true });
    writeFileSync(join(into, path), Buffer.concat(await readBlobs(repository, [id])));
  }
}

/** The one setting that Relay takes from the owner's own git config. */
async function ownerExcludes({ owner, memo }: Repository): Promise<Buffer> {
  if (!owner) return Buffer.alloc(0);
  const personal = await memo.answers.get('core.excludesFile', async () => {
    const { stdout } = await execa('git', ['config', '--path', 'core.excludesFile'], { cwd: owner.dir, reject: false });
    return resolve(owner.dir, stdout || join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore'));
  });
  const files = [personal, join(owner.commonDir, 'info/exclude')].filter(existsSync);
  return Buffer.concat(files.flatMap((file) => [readFileSync(file), Buffer.from('\n')]));
}
