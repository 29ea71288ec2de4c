import {
  copyFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../model/errors.js';

export interface CopyOptions {
  /** For files that are never written again: a hard link takes no room. */
  link?: boolean;
  /** Where `from` is itself a symbolic link, takes what it leads to. */
  follow?: boolean;
  skip?(path: string): boolean;
}

/** Copies in order of name. Unlike `fs.cp`, it goes on when a file is deleted under it, and then gives false. */
export function copyTree(from: string, to: string, options: CopyOptions = {}): boolean {
  mkdirSync(dirname(to), { recursive: true });
  return copyEntry(from, to, options);
}

function copyEntry(from: string, to: string, { follow, ...options }: CopyOptions): boolean {
  if (options.skip?.(from)) return true;
  try {
    const stats = (follow ? statSync : lstatSync)(from);
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
    if (stats.isFile()) (options.link ? linkOrCopy : copyFileSync)(from, to);
    if (!stats.isDirectory()) return true;
    mkdirSync(to, { recursive: true, mode: stats.mode | 0o700 });
    const names = readdirSync(from).sort();
    return names.map((name) => copyEntry(join(from, name), join(to, name), options)).every(Boolean);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return false;
    throw error;
  }
}

function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch (error) {
    if (!hasCode(error, 'EXDEV', 'EPERM', 'ENOTSUP')) throw error;
    copyFileSync(from, to);
  }
}
