import { chmodSync, createReadStream, lstatSync, readdirSync } from 'node:fs';
import { finished, pipeline } from 'node:stream/promises';
import type { Link } from './link.js';

const MAX_ENTRIES = 10_000;
/** Well inside the kernel's limit on a path. */
const MAX_NAME_BYTES = 2048;

/** The regular files under `root`, or nothing where they are too much. */
function listFiles(root: string, maxBytes: number): string[] | undefined {
  const files: string[] = [];
  const names = readdirSync(root).sort();
  let bytes = 0;
  for (const name of names) {
    if (names.length > MAX_ENTRIES || Buffer.byteLength(name) > MAX_NAME_BYTES) return undefined;
    const stats = lstatSync(`${root}/${name}`, { throwIfNoEntry: false });
    if (!stats?.isFile() && !stats?.isDirectory()) continue;
    chmodSync(`${root}/${name}`, 0o700);
    if (stats.isDirectory()) {
      for (const child of readdirSync(`${root}/${name}`).sort()) names.push(`${name}/${child}`);
    } else {
      files.push(name);
      bytes += stats.size;
    }
  }
  return bytes > maxBytes ? undefined : files;
}

/** Sends each file once Relay has taken the one before. False, with nothing sent, where they are too much. */
export async function sendOutputs(link: Link, root: string, maxBytes: number): Promise<boolean> {
  const files = listFiles(root, maxBytes);
  for (const name of files ?? []) {
    const channel = link.open({ kind: 'output', name }).resume();
    await Promise.all([pipeline(createReadStream(`${root}/${name}`), channel), finished(channel)]);
  }
  return files !== undefined;
}
