import { appendFile, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shallowCommits } from '../git/pack.js';
import { openRepository, type Repository } from '../git/repository.js';

export async function withScratch<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'relay-audit-')));
  try {
    return await work(dir);
  } finally {
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A repository in `dir` that reads the objects of `mirror`. What is worked out again is written only to `dir`. */
export async function borrowRepository(mirror: string, dir: string): Promise<Repository> {
  const lender = await openRepository({ mirror });
  const repository = await openRepository({ mirror: dir, objectFormat: lender.objectFormat });
  await writeFile(join(dir, 'objects/info/alternates'), `${join(lender.mirror, 'objects')}\n`);
  for (const commit of await shallowCommits(lender)) await appendFile(join(dir, 'shallow'), `${commit}\n`);
  return repository;
}
