import { findHome } from '../../config/home.js';
import { checkpointToken, writeCheckpoint } from '../../evidence/checkpoint.js';
import type { CommonOptions } from '../command.js';
import { print, printJson } from '../output.js';
import { withStore } from './target.js';

export async function checkpoint(options: CommonOptions): Promise<void> {
  const home = findHome(options.home);
  const token = await withStore(home, async (store) => {
    await writeCheckpoint(home, store);
    return checkpointToken(home, store);
  });
  if (options.json) printJson({ checkpoint: token });
  else print(token);
}
