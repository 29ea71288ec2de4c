import { createReadStream } from 'node:fs';
import { MAX_FILE_BYTES } from '../../config/typed/source.js';
import { InputError, messageOf } from '../../model/errors.js';

/** A file, or standard input for `-`. Reading stops at the limit. */
export async function readInput(file: string): Promise<{ bytes: Buffer; name: string }> {
  const name = file === '-' ? 'standard input' : file;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Error('it is larger than 2 MB');
      chunks.push(chunk);
    }
  } catch (error) {
    throw new InputError(`${name} cannot be read: ${messageOf(error)}.`);
  }
  return { bytes: Buffer.concat(chunks), name };
}
