import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import bytes from 'bytes';
import { Refusal } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import { readCommit } from './objects.js';
import { packOf, shallowRoots } from './pack.js';
import { admitPack } from './quarantine.js';
import type { Repository } from './repository.js';

const MAX_HEADER_BYTES = 2 ** 20;
/** A bundle cannot say that its history is cut short, but it can list what is missing, with a comment. */
const CUT = 'parent of shallow';
const HEADER = /^# v[23] git bundle\n(?:@object-format=(\w+)\n)?((?:-[0-9a-f]+(?: [^\n]*)?\n)*)([0-9a-f]+) [^\n]+\n\n$/;

/** In git's bundle format, with `commit` as its HEAD. Without `since` it holds the whole history. */
export async function bundleOf(
  repository: Repository,
  { commit, since }: { commit: string; since?: string },
): Promise<Readable> {
  const needs = since ? [`-${since} base`] : await missingParents(repository, commit);
  const header = ['# v3 git bundle', `@object-format=${repository.objectFormat}`, ...needs, `${commit} HEAD`, '', ''];
  const pack = await packOf(repository, commit, since ? [since] : []);
  async function* content(): AsyncGenerator<Buffer> {
    yield Buffer.from(header.join('\n'));
    yield* Buffer.isBuffer(pack) ? [pack] : pack;
  }
  return Readable.from(content(), { objectMode: false });
}

async function missingParents(repository: Repository, commit: string): Promise<string[]> {
  const cut = await Promise.all((await shallowRoots(repository, commit)).map((id) => readCommit(repository, id)));
  return cut.flatMap(({ id, parents }) => parents.map((parent) => `-${parent} ${CUT} ${id}`));
}

/** Reads untrusted bytes as a bundle of one commit, and gives that commit once it is in the mirror. */
export async function importBundle(
  repository: Repository,
  stream: AsyncIterable<Uint8Array>,
  { maxBytes }: { maxBytes: number },
): Promise<string> {
  const chunks = capped(stream, maxBytes);
  try {
    const { header, packStart } = await readHeader(chunks);
    const [, format = 'sha1', needs = '', commit] = HEADER.exec(header) ?? [];
    if (!commit) throw new Refusal('The bundle is not a git bundle of one commit.');
    if (format !== repository.objectFormat) {
      throw new Refusal(`The bundle holds ${oneLine(format)} objects, not ${repository.objectFormat}.`);
    }
    await checkNeeds(repository, needs);
    await admitPack(repository, packStart, chunks);
    if ((await repository.reader.read(commit))?.type === 'commit') return commit;
    throw new Refusal(`The bundle does not hold the commit that it names, ${oneLine(commit)}.`);
  } finally {
    await chunks.return(undefined);
  }
}

async function checkNeeds(repository: Repository, needs: string): Promise<void> {
  for (const [, id = '', shallow] of needs.matchAll(new RegExp(`^-(\\w+)(?: ${CUT} ([0-9a-f]{40,64})$)?`, 'gm'))) {
    if (await repository.reader.read(id)) continue;
    // Only an export may cut history short; a home's mirror follows the owner's repository.
    if (!shallow || repository.owner) throw new Refusal(`The bundle needs commit ${oneLine(id)}, which is not here.`);
    await appendFile(join(repository.mirror, 'shallow'), `${shallow}\n`);
  }
}

async function* capped(stream: AsyncIterable<Uint8Array>, maxBytes: number): AsyncGenerator<Uint8Array, undefined> {
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxBytes) throw new Refusal(`The bundle is larger than the limit of ${bytes(maxBytes)}.`);
    yield chunk;
  }
}

/** `packStart` has at least the pack's own header of 12 bytes. */
async function readHeader(chunks: AsyncIterator<Uint8Array>): Promise<{ header: string; packStart: Buffer }> {
  for (let head = Buffer.alloc(0); head.length < MAX_HEADER_BYTES; ) {
    const { done, value } = await chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
    const end = head.indexOf('\n\n') + 2;
    if (end > 1 && head.length >= end + 12) {
      return { header: head.toString('latin1', 0, end), packStart: head.subarray(end) };
    }
  }
  throw new Refusal('The bundle is not a git bundle of one commit.');
}
