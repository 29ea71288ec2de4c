import { existsSync, statSync } from 'node:fs';
import { decodeText } from '../../config/typed/source.js';
import { InputError } from '../../model/errors.js';
import { shellQuote } from '../../model/text.js';
import { readInput } from '../threads/input.js';

/** The owner's words, or standard input for `-`. */
export async function readRequest(given: string): Promise<string> {
  if (given === '-') return decodeText((await readInput(given)).bytes, 'standard input');
  if (existsSync(given) && statSync(given).isFile()) {
    throw new InputError(`${given} is a file, and the planner would be given only its name.`, {
      fix: `To give its text: relay plan - < ${shellQuote(given)}`,
    });
  }
  return given;
}
