import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import type { Owner } from './owner.js';

/** Runs `relay init`, then sets these keys, given with dots, in the relay.yaml that it wrote. Gives what init found. */
export async function initialise(owner: Owner, changes: Record<string, unknown>) {
  const found = JSON.parse(await owner.relay('init', '--signer', `${owner.key}.pub`, '--json'));
  const file = join(owner.home, 'relay.yaml');
  const config = parseDocument(readFileSync(file, 'utf8'));
  const all = { reviewer: 'none', concurrency: 2, limits: { attempts: 1, infra_retries: 0 }, ...changes };
  for (const [key, value] of Object.entries(all)) config.setIn(key.split('.'), value);
  writeFileSync(file, String(config));
  return found;
}
