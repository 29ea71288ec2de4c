import { Document, isScalar, isSeq } from 'yaml';
import { InputError } from '../../model/errors.js';
import type { Spec } from '../../model/formats.js';
import { readTyped } from './read.js';

/** A spec as YAML. Where the easily read form would be refused as a slip of the hand, all its text is quoted. */
export function specText(value: Spec): string {
  const spec = new Document(value, { aliasDuplicateObjects: false });
  // Without quotes, a glob that holds a space is refused as two.
  const globs = [spec.get('scope'), spec.get('may_change')].filter(isSeq).flatMap(({ items }) => items);
  for (const glob of globs.filter(isScalar)) if (/\s/.test(String(glob.value))) glob.type = 'QUOTE_DOUBLE';
  const text = spec.toString({ lineWidth: 0 });
  try {
    readTyped('spec', Buffer.from(text), 'spec');
    return text;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return spec.toString({ lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' });
  }
}
