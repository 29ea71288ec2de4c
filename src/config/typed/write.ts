import type { Document } from 'yaml';
import { InputError } from '../../model/errors.js';
import { readTyped } from './read.js';

/** A spec as YAML. Where the easily read form would be refused as a slip of the hand, all its text is quoted. */
export function unambiguousText(spec: Document): string {
  const text = spec.toString({ lineWidth: 0 });
  try {
    readTyped('spec', Buffer.from(text), 'spec');
    return text;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return spec.toString({ lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' });
  }
}
