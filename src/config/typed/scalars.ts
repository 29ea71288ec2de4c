import type { Scalar } from 'yaml';
import { InputError } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { folded, suggest } from './suggest.js';

/** The part of JSON Schema that guides reading. Ajv checks the rest afterwards. */
export interface Shape {
  $ref?: string;
  type?: string;
  enum?: string[];
  anyOf?: Shape[];
  items?: Shape;
  required?: string[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | false;
}

export function isBlank({ type, value }: Scalar): boolean {
  return type === 'PLAIN' && /^(|~|null)$/i.test(String(value));
}

/** The value that a scalar's text stands for, where the schema expects `shape`. */
export function readScalar(scalar: Scalar, shape: Shape): string | number | boolean {
  const text = String(scalar.value);
  const shown = JSON.stringify(oneLine(text, 60));
  if (shape.enum) {
    const choice = shape.enum.find((one) => folded(one) === folded(text));
    if (choice === undefined) throw new InputError(`cannot be ${shown}. ${suggest(text, shape.enum)}`);
    return choice;
  }
  if (shape.type === 'boolean') {
    if (!/^(true|yes|on|false|no|off)$/i.test(text)) throw new InputError(`must be true or false, not ${shown}.`);
    return /^(true|yes|on)$/i.test(text);
  }
  if (shape.type === 'number' || shape.type === 'integer') {
    if (!/^[+-]?(\d[\d_]*(\.\d+)?|\.\d+)(e[+-]?\d+)?$/i.test(text.trim())) {
      throw new InputError(`must be a plain number, such as 10, not ${shown}.`);
    }
    return Number(text.replaceAll('_', ''));
  }
  if (scalar.type === 'PLAIN' && /^\d/.test(scalar.comment ?? '')) {
    throw new InputError(
      `stops at "#${oneLine(scalar.comment ?? '', 20)}", which YAML takes for a comment. Put the text in quotes.`,
    );
  }
  if (scalar.tag && !scalar.tag.startsWith('tag:yaml.org')) {
    throw new InputError('starts with "!", which YAML takes for a tag. Put the text in quotes.');
  }
  return text;
}

/** `[add(2, 2) is 4]` is two items to YAML, and one to whoever typed it. */
export function splitMidPhrase({ type, value }: Scalar): boolean {
  const count = (char: string): number => String(value).split(char).length;
  return type === 'PLAIN' && count('(') > count(')');
}
