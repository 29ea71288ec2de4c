import { readIfPresent } from '../host/files.js';
import type { Formats } from '../model/formats.js';
import { parseFormat } from '../model/validate.js';

/** A driver's records describe what can be made again, so one that is torn, or of another version, counts as absent. */
export async function readIfValid<Name extends keyof Formats>(
  format: Name,
  path: string,
): Promise<Formats[Name] | undefined> {
  const json = await readIfPresent(path);
  const parsed = json && parseFormat(format, json.toString());
  return parsed?.ok ? parsed.value : undefined;
}
