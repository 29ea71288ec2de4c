import { parse } from 'smol-toml';
import type { Folder } from './folder.js';

/** A value within a TOML file. One that cannot be parsed says nothing. */
export function tomlAt(folder: Folder, file: string, ...keys: string[]): unknown {
  try {
    return keys.reduce<unknown>((table, key) => (table as Record<string, unknown>)?.[key], parse(folder.read(file)));
  } catch {
    return undefined;
  }
}

export function entriesOf(table: unknown): [string, unknown][] {
  return typeof table === 'object' && table ? Object.entries(table) : [];
}
