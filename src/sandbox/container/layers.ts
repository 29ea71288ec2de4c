import { mkdir, readdir, rename, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { writeDurably } from '../../host/files.js';
import { hasCode } from '../../model/errors.js';
import type { ContainerLayer } from '../../model/formats.js';
import { fingerprintOf } from '../fingerprint.js';
import { LostLayer } from '../lost-layer.js';
import { readIfValid } from '../records.js';
import type { FoundLayer, Layer } from '../sandbox.js';
import { checkLayerKey } from './names.js';

const RECORD = 'layer.json';

/** The cache of layers: one folder for each, which holds its record and its content. */
export class LayerStore {
  constructor(
    private readonly dir: string,
    /** The file or folder, within a layer's own, that holds its content. */
    private readonly content: string,
    private readonly discard: (folder: string) => Promise<void>,
  ) {}

  folder(key: string): string {
    return join(this.dir, checkLayerKey(key));
  }

  /** Only if it and those below it are as they were frozen. Counts as a use. */
  async find(key: string): Promise<(FoundLayer & { record: ContainerLayer }) | undefined> {
    const record = await this.#read(key);
    if (!record) return undefined;
    const fingerprints = await Promise.all([key, ...record.below].map((one) => this.#verify(one)));
    if (fingerprints.includes(undefined)) return undefined;
    await utimes(this.folder(key), new Date(), new Date()).catch(() => undefined);
    return { key, fingerprint: fingerprints.join(), record };
  }

  async require(key: string): Promise<ContainerLayer> {
    const found = await this.find(key);
    if (!found) throw new LostLayer();
    return found.record;
  }

  /** Moves `draft` into place, unless a whole layer has the key. Its content must be on disk already. */
  async add(key: string, draft: string, record: Omit<ContainerLayer, 'version' | 'fingerprint'>): Promise<Layer> {
    const fingerprint = await fingerprintOf(join(draft, this.content));
    await writeDurably(join(draft, RECORD), JSON.stringify({ version: 1, ...record, fingerprint }));
    await mkdir(this.dir, { recursive: true });
    try {
      await rename(draft, this.folder(key));
    } catch (error) {
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
      if (await this.find(key)) {
        await this.discard(draft);
      } else {
        await this.discard(this.folder(key));
        await rename(draft, this.folder(key));
      }
    }
    return { key };
  }

  /** A layer goes only after those that lie on it. */
  async collect(maxBytes: number, inUse: string[]): Promise<number> {
    const keys = await readdir(this.dir).catch(() => []);
    const all = await Promise.all(
      keys.map(async (key) => ({
        key,
        usedAt: (await stat(this.folder(key))).mtimeMs,
        ...((await this.#read(key)) ?? { bytes: 0, below: [] as string[] }),
      })),
    );
    // A layer with no valid record has no size to count, so nothing else would ever remove it.
    const useless = all.filter((layer) => !('version' in layer) && !inUse.includes(layer.key));
    for (const { key } of useless) await this.discard(this.folder(key));
    let kept = all.filter((layer) => !useless.includes(layer)).sort((a, b) => a.usedAt - b.usedAt);
    const size = (): number => kept.reduce((sum, { bytes }) => sum + bytes, 0);
    while (size() > maxBytes) {
      const needed = new Set([...inUse, ...kept.flatMap(({ below }) => below)]);
      const oldest = kept.find(({ key }) => !needed.has(key));
      if (!oldest) break;
      await this.discard(this.folder(oldest.key));
      kept = kept.filter((layer) => layer !== oldest);
    }
    return size();
  }

  /** The fingerprint of a layer's own content, unless that has changed. */
  async #verify(key: string): Promise<string | undefined> {
    const frozen = (await this.#read(key))?.fingerprint;
    return frozen && frozen === (await fingerprintOf(join(this.folder(key), this.content))) ? frozen : undefined;
  }

  #read(key: string): Promise<ContainerLayer | undefined> {
    return readIfValid('container-layer', join(this.folder(key), RECORD));
  }
}
