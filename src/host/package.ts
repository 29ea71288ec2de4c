import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A file that ships with Relay, such as a schema, a preset or an in-sandbox helper. */
export function packagePath(...parts: string[]): string {
  return join(import.meta.dirname, '../..', ...parts);
}

export const RELAY_VERSION: string = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;
