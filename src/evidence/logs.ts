import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../model/errors.js';
import type { Launch } from '../model/formats.js';

export interface LogFile {
  /** Within the attempt's folder. */
  file: string;
  size: number;
}

/** In the order that they began. */
export function logsIn(dir: string): LogFile[] {
  return pathsIn(dir)
    .filter((file) => file.endsWith('.log'))
    .flatMap((file) => {
      const stats = statSync(join(dir, file), { throwIfNoEntry: false });
      return stats?.isFile() ? [{ file, size: stats.size, began: stats.birthtimeMs }] : [];
    })
    .sort((a, b) => a.began - b.began);
}

/** A test run that was started early and not needed is removed, which may be while its log is listed or read. */
export function unlessDiscarded(error: unknown): undefined {
  if (!hasCode(error, 'ENOENT')) throw error;
  return undefined;
}

/** Of all that is below a folder, from that folder. */
export function pathsIn(dir: string): string[] {
  try {
    return readdirSync(dir, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? pathsIn(join(dir, entry.name)).map((path) => `${entry.name}/${path}`) : entry.name,
    );
  } catch (error) {
    return unlessDiscarded(error) ?? [];
  }
}

/** The agent whose transcript the file is, if it is one. */
export function speakerOf(file: string, { worker, reviewer }: Pick<Launch, 'worker' | 'reviewer'>): string | undefined {
  if (!file.endsWith('/transcript.log')) return undefined;
  return (file.includes('/review/') && reviewer !== 'none' ? reviewer : worker).agent;
}
