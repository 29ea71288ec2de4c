import { chmod, mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../../model/digest.js';
import type { DockerWorkspace } from '../../model/formats.js';
import { checkSandboxId } from '../container/names.js';
import { readIfValid } from '../records.js';

const RECORD = 'workspace.json';

/** The owner cannot give a folder to the sandbox's UID, so it is open to all, below a folder that is open to none. */
export async function makeOpenFolder(path: string, mode = 0o777): Promise<void> {
  await mkdir(path, { recursive: true });
  await chmod(path, mode);
}

/** The files of a workspace or a layer, within its folder. */
export const TREE = 'tree';

export function treeIn(folder: string): string {
  return join(folder, TREE);
}

/** One folder for each sandbox: its record, and the tree that it has written. */
export class Workspaces {
  constructor(private readonly dir: string) {}

  /** Short whatever the id, since an overlay's options must fit in a page. */
  folder(id: string): string {
    return join(this.dir, sha256(checkSandboxId(id)).slice(0, 20));
  }

  async write(record: DockerWorkspace): Promise<void> {
    const path = join(this.folder(record.id), RECORD);
    await writeFile(`${path}.new`, JSON.stringify(record));
    await rename(`${path}.new`, path);
  }

  read(id: string): Promise<DockerWorkspace | undefined> {
    return this.#readIn(this.folder(id));
  }

  async list(): Promise<DockerWorkspace[]> {
    const names = await readdir(this.dir).catch(() => []);
    const records = await Promise.all(names.map((name) => this.#readIn(join(this.dir, name))));
    return records.filter((record) => record !== undefined);
  }

  #readIn(folder: string): Promise<DockerWorkspace | undefined> {
    return readIfValid('docker-workspace', join(folder, RECORD));
  }
}
