import { open } from 'node:fs/promises';

/** Bytes `start` to `end` of a file of `size`. */
export interface Excerpt {
  text: string;
  start: number;
  end: number;
  size: number;
}

/** At most `bytes` that end at `upTo`, from the start of a line where there is one. It reads no more, however long the file. */
export async function excerptOf(path: string, bytes: number, upTo = Number.POSITIVE_INFINITY): Promise<Excerpt> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const end = Math.min(upTo, size);
    const from = Math.max(0, end - bytes);
    const { buffer } = await file.read(Buffer.alloc(end - from), 0, end - from, from);
    // The rest of a very long line is too much to leave out.
    const skipped = from > 0 ? buffer.subarray(0, Math.min(buffer.length - 1, bytes / 2)).indexOf('\n') + 1 : 0;
    return { text: buffer.subarray(skipped).toString(), start: from + skipped, end, size };
  } finally {
    await file.close();
  }
}
