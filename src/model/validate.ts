import { createRequire } from 'node:module';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { InputError, messageOf } from './errors.js';
import type { Formats } from './formats.js';

export type Checked<T> = { ok: true; value: T } | { ok: false; problems: string[] };

const require = createRequire(import.meta.url);

/** Ajv's own errors, for a caller that can point at a line. scripts/compile-validators.js makes the validators. */
export function schemaErrors(format: keyof Formats, value: unknown): ErrorObject[] {
  const validate: ValidateFunction = require(`#validators/${format}`);
  return validate(value) ? [] : (validate.errors ?? []);
}

export function checkFormat<Name extends keyof Formats>(format: Name, value: unknown): Checked<Formats[Name]> {
  const problems = schemaErrors(format, value).slice(0, 20).map(describe);
  return problems.length > 0 ? { ok: false, problems } : { ok: true, value: value as Formats[Name] };
}

export function parseFormat<Name extends keyof Formats>(format: Name, json: string): Checked<Formats[Name]> {
  try {
    return checkFormat(format, JSON.parse(json));
  } catch (error) {
    return { ok: false, problems: [`not JSON: ${messageOf(error)}`] };
  }
}

/** The checked value, or an error that names `what` was being read. */
export function orThrow<T>(checked: Checked<T>, what: string): T {
  if (!checked.ok) throw new InputError(`${what} is not valid: ${checked.problems.join('; ')}.`);
  return checked.value;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail: unknown = params.additionalProperty ?? params.allowedValues?.join(', ');
  return `${instancePath.slice(1) || 'the top level'} ${message}${detail ? ` (${detail})` : ''}`;
}
