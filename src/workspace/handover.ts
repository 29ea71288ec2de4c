import { PassThrough } from 'node:stream';
import { importBundle } from '../git/bundle.js';
import { MODE, type RawPath } from '../git/tree.js';
import { Refusal } from '../model/errors.js';
import type { RunRequest } from '../sandbox/sandbox.js';
import type { Checkout } from './drift.js';
import { MAX_LISTING_BYTES, nulSeparated, readSections, runScript, type Script } from './script.js';

export const MAX_BUNDLE_BYTES = 256 * 2 ** 20;

/** How capture.sh is to look for changes, and how many sections it then prints. */
export interface Listing extends Pick<RunRequest, 'inputs'> {
  scope: 'written' | 'all';
  sections: number;
}

/**
 * One run of capture.sh, with a turn for each side: the sandbox prints a listing, the host chooses paths from it, and the sandbox
 * sends a bundle. Gives the imported commit, which holds those of the paths that are files or links in the workspace.
 */
export async function handOver(
  checkout: Checkout,
  listing: Listing,
  choose: (sections: string[][]) => Promise<RawPath[]>,
): Promise<string | undefined> {
  const { repository, commit, signal } = checkout;
  const placeholder = `${MODE.file} ${'1'.repeat(repository.objectFormat === 'sha1' ? 40 : 64)}`;
  const [stdin, stdout, stopped] = [new PassThrough(), new PassThrough(), new AbortController()];
  const output = (): AsyncIterable<Buffer> => stdout.iterator({ destroyOnReturn: false });

  const receive = async (): Promise<string | undefined> => {
    const paths = await choose(await readListing(output(), listing.sections));
    stdin.end(nulSeparated(paths.map((path) => `${placeholder}\t${path}`)));
    return paths.length > 0 ? importBundle(repository, output(), { maxBytes: MAX_BUNDLE_BYTES }) : undefined;
  };
  const passOnAbort = (): void => stopped.abort(signal?.reason);
  signal?.throwIfAborted();
  signal?.addEventListener('abort', passOnAbort);
  const script: Script = { name: 'capture.sh', args: [listing.scope, commit], inputs: listing.inputs, stdin, stdout };
  const [sent, received] = await Promise.allSettled([
    runScript({ ...checkout, signal: stopped.signal }, "read the worker's tree", script).finally(() => stdout.end()),
    receive()
      .catch((error: unknown) => {
        if (!stdout.writableEnded) stopped.abort(error);
        throw error;
      })
      .finally(() => stdout.resume()),
  ]);
  signal?.removeEventListener('abort', passOnAbort);
  if (sent.status === 'rejected') throw sent.reason;
  if (received.status === 'rejected') throw received.reason;
  return received.value;
}

/** A section ends with a NUL that ends no path. The script prints nothing more until it has been answered. */
async function readListing(output: AsyncIterable<Buffer>, sections: number): Promise<string[][]> {
  const chunks: Buffer[] = [];
  let [size, ended, previous] = [0, 0, 0];
  for await (const chunk of output) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_LISTING_BYTES) throw new Refusal("The worker's tree has too many paths to list.");
    for (const byte of chunk) {
      if (byte === 0 && previous === 0) ended += 1;
      previous = byte;
    }
    if (ended >= sections) return readSections(Buffer.concat(chunks));
  }
  throw new Refusal("The listing of the worker's tree was cut short.");
}
