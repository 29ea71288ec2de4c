import { rename, stat, utimes } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { packagePath } from '../../host/package.js';
import { hasCode } from '../../model/errors.js';
import type { BwrapLayer } from '../../model/formats.js';
import { fingerprintOf } from '../fingerprint.js';
import { readIfValid } from '../records.js';
import { OWNER_IS_ROOT } from './root-helper.js';
import { BOOT_ID, namesIn, type State, writeRecord } from './state.js';

export const LAUNCH_SCRIPT = packagePath('sandbox/bwrap/launch.sh');

/** A mount's options must fit in one page of memory. */
const MAX_DEPTH = 24;

/** Frozen workspaces: `layers/<key>/files` holds what one was written over the layers below it. */
export class Layers {
  constructor(readonly state: State) {}

  filesOf(key: string): string {
    return join(this.state.layers, key, 'files');
  }

  /** The layer and those below it, if all are as they were frozen. Counts as a use. */
  async find(key: string): Promise<{ stack: string[]; fingerprint: string } | undefined> {
    const stack = [key, ...((await this.#read(key))?.below ?? [])];
    const fingerprints = await Promise.all(stack.map((one) => this.#verify(one)));
    if (fingerprints.includes(undefined)) return undefined;
    const now = new Date();
    await utimes(join(this.state.layers, key), now, now).catch(() => undefined);
    return { stack, fingerprint: fingerprints.join() };
  }

  /** Paths are relative to the state folder, whose own path may hold the commas and colons that separate options. */
  overlayOptions(stack: string[], upper: string, work: string, volatile: boolean): string {
    const short = (path: string): string => relative(this.state.dir, path);
    return [
      `lowerdir=${stack.map((key) => short(this.filesOf(key))).join(':')}`,
      `upperdir=${short(upper)}`,
      `workdir=${short(work)}`,
      // Every changed file is then whole in the upper folder, under its own name.
      OWNER_IS_ROOT ? 'redirect_dir=off,metacopy=off,index=off' : 'userxattr,index=off',
      // Otherwise each unmount waits for the whole file system to be written out.
      ...(volatile ? ['volatile'] : []),
    ].join(',');
  }

  /** Makes a layer of a folder whose `files` were written over `below`. The folder is gone afterwards. */
  async add(key: string, folder: string, below: string[]): Promise<void> {
    const { state } = this;
    const target = join(state.layers, key);
    if (await this.find(key)) return state.discard(folder);
    const flat = below.length >= MAX_DEPTH;
    if (flat) await this.#flatten(folder, below);
    const fingerprint = await fingerprintOf(join(folder, 'files'));
    writeRecord(join(folder, 'layer.json'), { below: flat ? [] : below, fingerprint, unsynced_in: BOOT_ID });
    if (!(await this.find(key))) await state.discard(target);
    try {
      await rename(folder, target);
    } catch (error) {
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
      return state.discard(folder);
    }
    void state.later(async () => {
      await state.rootHelper.run(['sync', '--file-system', target]);
      await this.#amend(key, { unsynced_in: undefined });
    });
  }

  async sizeOf(key: string): Promise<number> {
    const known = (await this.#read(key))?.bytes;
    if (known !== undefined) return known;
    const bytes = await this.state.rootHelper.sizeOf(this.filesOf(key));
    await this.#amend(key, { bytes });
    return bytes;
  }

  /** `inUse` is asked before each removal, since measuring takes time. A layer goes only after those above it. */
  async collect(maxBytes: number, inUse: () => Promise<Set<string>>): Promise<number> {
    let kept: { key: string; below: string[]; bytes: number; usedAt: number }[] = [];
    for (const key of await namesIn(this.state.layers)) {
      const record = await this.#read(key);
      const folder = join(this.state.layers, key);
      const usedAt = (await stat(folder).catch(() => undefined))?.mtimeMs;
      if (!record || usedAt === undefined) await this.state.discard(folder);
      else {
        kept.push({ key, below: record.below, bytes: await this.sizeOf(key), usedAt });
      }
    }
    kept.sort((a, b) => a.usedAt - b.usedAt);
    const size = (): number => kept.reduce((sum, { bytes }) => sum + bytes, 0);
    while (size() > maxBytes) {
      const needed = new Set([...(await inUse()), ...kept.flatMap(({ below }) => below)]);
      const oldest = kept.find(({ key }) => !needed.has(key));
      if (!oldest) break;
      await this.state.discard(join(this.state.layers, oldest.key));
      kept = kept.filter((layer) => layer !== oldest);
    }
    return size();
  }

  async #flatten(folder: string, below: string[]): Promise<void> {
    const { state } = this;
    const lower = [join(folder, 'files'), ...below.map((key) => this.filesOf(key))];
    const options = `lowerdir=${lower.map((path) => relative(state.dir, path)).join(':')}${OWNER_IS_ROOT ? '' : ',userxattr'}`;
    const copy = ['cp', '-a', '--reflink=auto', 'merged', join(folder, 'flat')];
    await state.rootHelper.run(['sh', LAUNCH_SCRIPT, options, '--', ...copy], { cwd: state.dir });
    await state.rootHelper.run(['sh', '-c', 'rm -rf files && mv flat files'], { cwd: folder });
  }

  /** The fingerprint of a layer's own files, unless they have changed. */
  async #verify(key: string): Promise<string | undefined> {
    const frozen = (await this.#read(key))?.fingerprint;
    return frozen && frozen === (await fingerprintOf(this.filesOf(key))) ? frozen : undefined;
  }

  async #read(key: string): Promise<BwrapLayer | undefined> {
    const record = await readIfValid('bwrap-layer', join(this.state.layers, key, 'layer.json'));
    return (record?.unsynced_in ?? BOOT_ID) === BOOT_ID ? record : undefined;
  }

  /** Keeps the folder's time, which is that of the layer's last use. */
  async #amend(key: string, change: Partial<BwrapLayer>): Promise<void> {
    const folder = join(this.state.layers, key);
    const record = await this.#read(key);
    if (!record) return;
    const { atime, mtime } = await stat(folder);
    writeRecord(join(folder, 'layer.json'), { ...record, ...change });
    await utimes(folder, atime, mtime);
  }
}
