import { mkdir, readdir, rename, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent, writeDurably } from '../../host/files.js';
import { EnvironmentError, hasCode } from '../../model/errors.js';
import type { ContainerLayer } from '../../model/formats.js';
import { parseFormat } from '../../model/validate.js';
import type { Layer } from '../sandbox.js';
import { checkLayerKey } from './names.js';

const RECORD = 'layer.json';

/** The cache of layers: one folder for each, which holds its record and its content. */
export class LayerStore {
  constructor(
    private readonly dir: string,
    private readonly discard: (folder: string) => Promise<void>,
  ) {}

  folder(key: string): string {
    return join(this.dir, checkLayerKey(key));
  }

  /** Counts as a use. */
  async find(key: string): Promise<Layer | undefined> {
    return (await this.#use(key)) && { key };
  }

  async require(key: string): Promise<ContainerLayer> {
    const record = await this.#use(key);
    if (!record) throw new EnvironmentError(`The layer ${key} is no longer in the cache.`);
    return record;
  }

  async #use(key: string): Promise<ContainerLayer | undefined> {
    const record = await this.#read(key);
    if (record) await utimes(this.folder(key), new Date(), new Date());
    return record;
  }

  /** Moves `draft` into place, unless the key is taken. Its content must be on disk already. */
  async add(key: string, draft: string, record: Omit<ContainerLayer, 'version'>): Promise<Layer> {
    await writeDurably(join(draft, RECORD), JSON.stringify({ version: 1, ...record }));
    await mkdir(this.dir, { recursive: true });
    try {
      await rename(draft, this.folder(key));
    } catch (error) {
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
      if (await this.#read(key)) {
        await this.discard(draft);
      } else {
        await this.discard(this.folder(key));
        await rename(draft, this.folder(key));
      }
    }
    return { key };
  }

  /** A layer goes only after those that lie on it. */
  async collect(maxBytes: number, inUse: string[]): Promise<void> {
    const keys = await readdir(this.dir).catch(() => []);
    const all = await Promise.all(
      keys.map(async (key) => ({
        key,
        usedAt: (await stat(this.folder(key))).mtimeMs,
        ...((await this.#read(key)) ?? { bytes: 0, below: [] as string[] }),
      })),
    );
    let kept = all.sort((a, b) => a.usedAt - b.usedAt);
    while (kept.reduce((sum, { bytes }) => sum + bytes, 0) > maxBytes) {
      const needed = new Set([...inUse, ...kept.flatMap(({ below }) => below)]);
      const oldest = kept.find(({ key }) => !needed.has(key));
      if (!oldest) return;
      await this.discard(this.folder(oldest.key));
      kept = kept.filter((layer) => layer !== oldest);
    }
  }

  async #read(key: string): Promise<ContainerLayer | undefined> {
    const json = await readIfPresent(join(this.folder(key), RECORD));
    const parsed = json && parseFormat('container-layer', json.toString());
    return parsed?.ok ? parsed.value : undefined;
  }
}
