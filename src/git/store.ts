import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { syncPath, writeDurably } from '../host/files.js';
import { EnvironmentError } from '../model/errors.js';
import type { GitObject } from './object-reader.js';
import type { Repository } from './repository.js';

type ObjectType = 'blob' | 'tree' | 'commit';

/** The object of that type that `name` leads to, such as a commit's tree. */
export function readObject(repository: Repository, name: string, type: ObjectType): Promise<GitObject> {
  const read = (): Promise<GitObject> => readAfresh(repository, name, type);
  return isObjectId(name) ? repository.memo.objects.get(`${type} ${name}`, read) : read();
}

/** Unlike a ref, it always names the same thing. */
export function isObjectId(name: string): boolean {
  return /^[0-9a-f]{40,64}$/.test(name);
}

async function readAfresh(repository: Repository, name: string, type: ObjectType): Promise<GitObject> {
  const object = await repository.reader.read(`${name}^{${type}}`);
  if (object) return object;
  throw new EnvironmentError(`Relay's copy of the repository has no ${type} ${name}.`, {
    fix: `Restore ${repository.mirror} from a backup, or run \`relay retry\` to start from the base.`,
  });
}

/** New objects, in git's loose format. Their ids are known at once; `flush` stores them all durably. */
export class ObjectBatch {
  readonly #objects = new Map<string, Buffer>();

  constructor(readonly repository: Repository) {}

  add(type: ObjectType, content: Uint8Array): string {
    const bytes = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const id = createHash(this.repository.objectFormat).update(bytes).digest('hex');
    this.#objects.set(id, bytes);
    return id;
  }

  async flush(): Promise<void> {
    const queue = this.#objects.entries();
    const drain = async (): Promise<void> => {
      for (const [id, bytes] of queue) await this.#write(id, bytes);
    };
    await Promise.all(Array.from({ length: 8 }, drain));
  }

  async #write(id: string, bytes: Buffer): Promise<void> {
    const objects = join(this.repository.mirror, 'objects');
    const folder = join(objects, id.slice(0, 2));
    const path = join(folder, id.slice(2));
    if (existsSync(path)) return;
    if (mkdirSync(folder, { recursive: true })) await syncPath(objects);
    await writeDurably(path, deflateSync(bytes, { level: 1 }), 0o444);
  }
}
