import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import type { GitObject } from './object-reader.js';
import type { Repository } from './repository.js';
import { readObject } from './store.js';
import { childrenOf, MODE, readTree, type Tree } from './tree.js';

/** Beyond these, git does it better than the cost of starting it. */
const MAX_OBJECTS = 64;
const MAX_BYTES = 256 * 1024;

const TYPE_CODES: Record<string, number> = { commit: 1, tree: 2, blob: 3 };

/** A pack of a commit and of what differs from its only parent. Undefined where that is not small. */
export async function smallPack(repository: Repository, commit: string, parent: string): Promise<Buffer | undefined> {
  const objects = new Map<string, GitObject>();
  let bytes = 0;
  const add = async (name: string, type: 'commit' | 'tree' | 'blob'): Promise<boolean> => {
    const object = await readObject(repository, name, type);
    objects.set(object.id, object);
    bytes += object.content.length + 1;
    return objects.size <= MAX_OBJECTS && bytes <= MAX_BYTES;
  };
  const addTree = async (name: string, older: Tree): Promise<boolean> => {
    if (!(await add(name, 'tree'))) return false;
    for (const [child, { mode, id }] of await readTree(repository, name)) {
      const before = older.get(child);
      if (mode === MODE.submodule || (before?.id === id && before.mode === mode)) continue;
      const fits = mode === MODE.folder ? addTree(id, await childrenOf(repository, before)) : add(id, 'blob');
      if (!(await fits)) return false;
    }
    return true;
  };
  if (!((await add(commit, 'commit')) && (await addTree(commit, await readTree(repository, parent))))) return undefined;

  const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1');
  header.writeUInt32BE(objects.size, 8);
  const body = Buffer.concat([header, ...[...objects.values()].flatMap(packed)]);
  return Buffer.concat([body, createHash(repository.objectFormat).update(body).digest()]);
}

/** As in gitformat-pack(5): the type and four bits of the size, then seven bits a byte while the top bit is set. */
function packed({ type, content }: GitObject): Buffer[] {
  const head = [((TYPE_CODES[type] as number) << 4) | (content.length & 0x0f)];
  for (let rest = content.length >> 4; rest > 0; rest >>= 7) head.push(rest & 0x7f);
  const marked = head.map((byte, index) => (index < head.length - 1 ? byte | 0x80 : byte));
  return [Buffer.from(marked), deflateSync(content, { level: 1 })];
}
