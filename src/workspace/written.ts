import { rawChanges } from '../git/diff.js';
import type { Repository } from '../git/repository.js';
import { below, childrenOf, type Entry, MODE, type RawPath, readTree, type Tree } from '../git/tree.js';

/** What an overlay holds above its layers. Nothing else can differ from them. */
export interface Written {
  /** Files, links, and the marks that stand for removals. */
  leaves: RawPath[];
  folders: RawPath[];
  /** What those folders hold now. A folder that was removed and made again bears no mark for what it lost. */
  present: RawPath[];
}

export const WRITTEN_SECTIONS = 3;

/** Takes the sections that `list_written` in changes.sh printed. Undefined without an overlay, or where it could not all be read. */
export function takeWritten(sections: string[][]): Written | undefined {
  const [paths = [], present = [], complete = []] = sections.splice(0, WRITTEN_SECTIONS);
  if (complete.length === 0) return undefined;
  const isFolder = (path: RawPath): boolean => path === '' || path.endsWith('/');
  const folders = paths.filter(isFolder).map((folder) => folder.slice(0, -1));
  return { leaves: paths.filter((path) => !isFolder(path)), folders, present };
}

/** The files and links of a commit, by raw path. Submodules are left out: a commit does not hold their content. */
export type Files = Map<RawPath, Entry>;

export async function filesOf(repository: Repository, treeish: string, since?: string): Promise<Files> {
  const changes = await rawChanges(repository, since, treeish);
  return new Map(changes.flatMap(({ path, after }) => (after && after.mode !== MODE.submodule ? [[path, after]] : [])));
}

/** Finds entries of one commit by path, reading only the folders on the way. */
export class CommitView {
  readonly #folders = new Map<RawPath, Promise<Tree>>();

  constructor(
    readonly repository: Repository,
    readonly commit: string,
  ) {}

  children(folder: RawPath): Promise<Tree> {
    if (folder === '') return readTree(this.repository, this.commit);
    const tree = this.#folders.get(folder) ?? this.entry(folder).then((entry) => childrenOf(this.repository, entry));
    this.#folders.set(folder, tree);
    return tree;
  }

  async entry(path: RawPath): Promise<Entry | undefined> {
    const slash = path.lastIndexOf('/');
    return (await this.children(path.slice(0, Math.max(slash, 0)))).get(path.slice(slash + 1));
  }

  async isInSubmodule(path: RawPath): Promise<boolean> {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      if ((await this.entry(path.slice(0, end)))?.mode === MODE.submodule) return true;
    }
    return false;
  }

  /** The commit's files that may have changed or gone, given what was written. */
  async touchedBy({ leaves, folders, present }: Written): Promise<Files> {
    const touched: Files = new Map();
    const touch = async (path: RawPath, entry: Entry | undefined): Promise<void> => {
      if (entry?.mode === MODE.folder) {
        for (const [inner, file] of await filesOf(this.repository, entry.id)) touched.set(below(path, inner), file);
      } else if (entry && entry.mode !== MODE.submodule) touched.set(path, entry);
    };
    for (const path of leaves) await touch(path, await this.entry(path));
    const remaining = new Set(present);
    for (const folder of folders) {
      const entry = folder ? await this.entry(folder) : undefined;
      if (entry?.mode !== MODE.folder) await touch(folder, entry);
      for (const [name, child] of await this.children(folder)) {
        if (!remaining.has(below(folder, name))) await touch(below(folder, name), child);
      }
    }
    return touched;
  }
}
