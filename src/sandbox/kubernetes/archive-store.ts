import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { ownIdentity } from '../../host/process-identity.js';
import { sha256 } from '../../model/digest.js';
import { LayerStore } from '../container/layers.js';
import { type Provision, TOOLS } from '../container/provision.js';
import { LostLayer } from '../lost-layer.js';
import type { Layer } from '../sandbox.js';
import { type Archive, packProvisions, readArchive } from './archive.js';

const FILE = 'content.tar';

export interface StoredArchive extends Omit<Archive, 'path'> {
  /** What it takes on disk once it is unpacked. */
  unpackedBytes: number;
  read(): Readable;
}

const discard = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

/** The archives that go into pods, on the daemon's disk: frozen workspaces, and the supervisor with agent CLIs. */
export class ArchiveStore {
  readonly layers: LayerStore;
  readonly #drafts: string;

  constructor(dir: string) {
    this.layers = new LayerStore(join(dir, 'layers'), FILE, discard);
    this.#drafts = join(dir, 'drafts');
  }

  async take(key: string): Promise<StoredArchive> {
    const { bytes, sha256 = '', unpacked_bytes = bytes } = await this.layers.require(key);
    const folder = this.layers.folder(key);
    const onDamage = async (): Promise<Error> => {
      await discard(folder);
      return new LostLayer();
    };
    const read = (): Readable => readArchive({ path: join(folder, FILE), bytes, sha256 }, onDamage);
    return { bytes, sha256, unpackedBytes: unpacked_bytes, read };
  }

  put(key: string, write: (path: string) => Promise<Archive>, unpackedBytes?: number): Promise<Layer> {
    return this.withDraft(async (draft) => {
      const { bytes, sha256 } = await write(join(draft, FILE));
      return this.layers.add(key, draft, { bytes, sha256, unpacked_bytes: unpackedBytes, below: [] });
    });
  }

  /** Packed once for as long as the host's files stay as they are. */
  async tools(provisions: Provision[]): Promise<StoredArchive> {
    const recipe = provisions.map(async (it) => [
      it.path,
      'source' in it ? [it.source, (await stat(it.source)).ctimeMs] : sha256(it.content),
    ]);
    const key = sha256(JSON.stringify(await Promise.all(recipe)));
    if (!(await this.layers.find(key))) await this.put(key, (path) => packProvisions(path, TOOLS, provisions));
    return this.take(key);
  }

  async withDraft<T>(work: (folder: string) => Promise<T>): Promise<T> {
    await mkdir(this.#drafts, { recursive: true, mode: 0o700 });
    const draft = await mkdtemp(join(this.#drafts, `${ownIdentity()}.`));
    try {
      return await work(draft);
    } finally {
      await discard(draft);
    }
  }

  async removeOrphanedDrafts(isGone: (holder: string) => boolean): Promise<void> {
    for (const name of await readdir(this.#drafts).catch(() => [])) {
      if (isGone(name.split('.')[0] ?? '')) await discard(join(this.#drafts, name));
    }
  }
}
