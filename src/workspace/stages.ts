import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeDurably } from '../host/files.js';
import type { Stage } from '../model/formats.js';
import { readIfValid } from '../sandbox/records.js';

/** Overlays allow only so many layers, and each one slows a lookup. */
export const MAX_MOVES = 12;
const KEPT_ORIGINS = 8;
const KEPT_MOVED = 16;

/** The layers that were made by one recipe, newest first. This is a cache: an unreadable list is an empty one. */
export class StageList {
  readonly file: string;

  constructor(cacheDir: string, recipe: string) {
    this.file = join(cacheDir, 'stages', `${recipe}.json`);
  }

  async read(): Promise<Stage[]> {
    return (await readIfValid('stages', this.file))?.stages ?? [];
  }

  async add(stage: Stage): Promise<void> {
    const all = [stage, ...(await this.read()).filter(({ layer }) => layer !== stage.layer)];
    const kept = new Set([
      ...all.filter(({ moves }) => moves === 0).slice(0, KEPT_ORIGINS),
      ...all.filter(({ moves }) => moves > 0).slice(0, KEPT_MOVED),
    ]);
    await mkdir(dirname(this.file), { recursive: true });
    await writeDurably(this.file, JSON.stringify({ version: 1, stages: all.filter((one) => kept.has(one)) }));
  }
}
