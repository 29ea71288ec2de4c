import { createReadStream, createWriteStream } from 'node:fs';
import { lstat, readdir, readlink, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Readable, Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Pack, pack } from 'tar-stream';
import type { Provision } from '../container/provision.js';
import { Checksum } from '../container/supervisor/checksum.js';

/** A tar file on the daemon's disk, and what its reader must find. */
export interface Archive {
  path: string;
  bytes: number;
  sha256: string;
}

export async function saveArchive(path: string, content: Readable): Promise<Archive> {
  const checksum = new Checksum();
  await pipeline(content, counting(checksum), createWriteStream(path, { flush: true }));
  return { path, bytes: checksum.bytes, sha256: checksum.sha256() };
}

/** Fails at its end unless the file is what was saved. */
export function readArchive({ path, bytes, sha256 }: Archive, onDamage: () => Promise<Error>): Readable {
  async function* chunks(): AsyncGenerator<Buffer> {
    const checksum = new Checksum();
    for await (const chunk of createReadStream(path)) {
      checksum.add(chunk);
      yield chunk;
    }
    if (checksum.bytes !== bytes || checksum.sha256() !== sha256) throw await onDamage();
  }
  return Readable.from(chunks(), { objectMode: false });
}

/** Names in the archive are relative to `top`. */
export async function packProvisions(path: string, top: string, provisions: Provision[]): Promise<Archive> {
  const tar = pack();
  const fill = async (): Promise<void> => {
    for (const provision of provisions) {
      const name = relative(top, provision.path);
      if ('source' in provision) await addFromHost(tar, name, provision.source, true);
      else tar.entry({ name, mode: provision.mode ?? 0o644 }, provision.content);
    }
    tar.finalize();
  };
  fill().catch((error) => tar.destroy(error));
  return saveArchive(path, Readable.from(tar));
}

/** A link that is given is followed; those below it stay links. */
async function addFromHost(tar: Pack, name: string, source: string, follow: boolean): Promise<void> {
  const stats = await (follow ? stat : lstat)(source);
  if (stats.isSymbolicLink()) {
    tar.entry({ name, type: 'symlink', linkname: await readlink(source) });
  } else if (stats.isDirectory()) {
    tar.entry({ name, type: 'directory', mode: 0o755 });
    for (const child of await readdir(source)) await addFromHost(tar, join(name, child), join(source, child), false);
  } else if (stats.isFile()) {
    const mode = stats.mode & 0o100 ? 0o755 : 0o644;
    await pipeline(createReadStream(source), tar.entry({ name, size: stats.size, mode }));
  }
}

function counting(checksum: Checksum): Transform {
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      checksum.add(chunk);
      done(null, chunk);
    },
  });
}
