import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const CHECKOUT = join(import.meta.dirname, '../..');

export function page(name: string): string {
  return readFileSync(join(CHECKOUT, name), 'utf8');
}

export function codeBlocks(name: string, language = 'sh'): string[] {
  return [...page(name).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'))].map(([, block]) => block);
}
