import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '../model/formats.js';

export interface LogFile {
  /** Within the attempt's folder. */
  file: string;
  size: number;
}

/** In the order that they began. */
export function logsIn(dir: string): LogFile[] {
  return readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.log'))
    .flatMap((file) => {
      const stats = statSync(join(dir, file), { throwIfNoEntry: false });
      return stats?.isFile() ? [{ file, size: stats.size, began: stats.birthtimeMs }] : [];
    })
    .sort((a, b) => a.began - b.began);
}

/** The agent whose transcript the file is, if it is one. */
export function speakerOf(file: string, { worker, reviewer }: Pick<Launch, 'worker' | 'reviewer'>): string | undefined {
  if (!file.endsWith('/transcript.log')) return undefined;
  return (file.includes('/review/') && reviewer !== 'none' ? reviewer : worker).agent;
}
