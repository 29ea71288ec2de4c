import type { ErrorObject } from 'ajv';
import { InputError } from '../../model/errors.js';
import type { Formats } from '../../model/formats.js';
import { schemas } from '../../model/generated/schemas.js';
import { schemaErrors } from '../../model/validate.js';
import type { Path } from './ambiguity.js';
import { Reader } from './reader.js';
import type { Shape } from './scalars.js';
import { parseSource } from './source.js';

type Typed = 'spec' | 'relay' | 'turn' | 'team-policy';

/** Points at a part of a typed file. A predicate follows the part's name: "must be a number." */
export class Place {
  constructor(
    private readonly reader: Pick<Reader, 'problem'>,
    private readonly path: Path = [],
  ) {}

  at(...path: Path): Place {
    return new Place(this.reader, [...this.path, ...path]);
  }

  problem(predicate: string): InputError {
    return this.reader.problem(this.path, predicate);
  }
}

/** For a value from the command line, which has a flag in place of a line. */
export function flagPlace(flag: string): Place {
  return new Place({ problem: (_, predicate) => new InputError(`${flag} ${predicate}`) });
}

/**
 * Reads a file that a person typed. Whatever is wrong is an InputError with the file, the line and the cause.
 * `allowAmbiguity` is for bytes that were accepted once, and must go on meaning what they meant then.
 */
export function readTyped<Name extends Typed>(
  format: Name,
  bytes: Uint8Array,
  fileName: string,
  options = { allowAmbiguity: false },
): { value: Formats[Name]; place: Place } {
  const { value, place } = readValue(format, bytes, fileName, options);
  return { value: checkTyped(format, value, place), place };
}

/** The first half of that, for a file that gives only some of the keys. */
export function readValue(
  format: Typed,
  bytes: Uint8Array,
  fileName: string,
  { allowAmbiguity }: { allowAmbiguity: boolean },
): { value: unknown; place: Place } {
  const reader = new Reader(parseSource(bytes, fileName), schemas[format] as Shape);
  const value = reader.read();
  if (reader.ambiguity && !allowAmbiguity) throw reader.ambiguity;
  return { value, place: new Place(reader) };
}

export function checkTyped<Name extends Typed>(format: Name, value: unknown, place: Place): Formats[Name] {
  const errors = schemaErrors(format, value);
  // Where a key takes one thing or a list of them, that a list is not one thing is no news.
  const error = errors.find(({ keyword, params }) => keyword !== 'type' || params.type !== 'object') ?? errors[0];
  if (error) throw describe(error, place);
  return value as Formats[Name];
}

function describe({ instancePath, keyword, params, message, propertyName }: ErrorObject, top: Place): InputError {
  const parts = instancePath.split('/').slice(1);
  const place = top.at(...parts.map((part) => (/^\d+$/.test(part) ? Number(part) : part.replaceAll('~1', '/'))));
  if (keyword === 'required') return place.at(params.missingProperty).problem('is missing.');
  if (keyword === 'minItems' || keyword === 'minLength') return place.problem('is empty.');
  if (keyword !== 'pattern') return place.problem(`${message}.`);
  if (instancePath === '/id') {
    return place.problem('names a branch, so it takes only letters, digits, "-", "_" and inner dots, as in fix-slugs.');
  }
  if (params.pattern === '\\S') return place.problem('is empty.');
  // The value is left out: someone may have pasted the key itself here.
  return (propertyName ? place.at(propertyName) : place).problem("must be a variable's name, such as MY_KEY.");
}
