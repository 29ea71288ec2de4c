import { InputError } from '../model/errors.js';
import type { Policy, Spec } from '../model/formats.js';
import { isWithin, mayOverlap } from '../model/glob-relations.js';
import { parseGlob, type Segment } from '../model/glob-syntax.js';
import { matcher } from '../model/globs.js';
import { listed } from '../model/text.js';

/** Which of these paths are folders in the project. */
export type FoldersAmong = (paths: string[]) => Promise<string[]>;

/** Why the scope gate would fail the work that a spec asks for, whatever a worker did. */
export async function whyUnpassable(
  { name, spec }: { name: string; spec: Spec },
  { locked }: Policy,
  foldersAmong: FoldersAmong,
): Promise<InputError | undefined> {
  const { scope, may_change = [] } = spec;
  const names = [scope, may_change].flatMap(bareNames);
  const [folder] = names.length > 0 ? await foldersAmong(names) : [];
  if (folder) {
    return new InputError(`${name}: ${folder} is a folder, and that name alone matches none of its files.`, {
      fix: `Write ${folder}/ or ${folder}/** instead.`,
    });
  }
  const isShut = (glob: string): boolean => isWithin(glob, locked) && !may_change.some((one) => mayOverlap(glob, one));
  if (!scope.every(isShut)) return undefined;
  return new InputError(`${name}: its scope holds only locked files, so no change can pass: ${listed(scope, 3)}.`, {
    fix: 'List them in `may_change` as well, or widen the scope.',
  });
}

/** The paths that globs name with no wildcard, unless another of the globs reaches below that path. */
function bareNames(globs: string[]): string[] {
  const matches = matcher(globs);
  return globs
    .flatMap(parseGlob)
    .map((segments) => segments.map(literalName))
    .flatMap((names) => (names.includes(undefined) ? [] : [names.join('/')]))
    .filter((path) => !matches(`${path}/any/file`));
}

/** `[id]` also matches its own text, so it counts. */
function literalName(segment: Segment): string | undefined {
  if (segment === '**') return undefined;
  const texts = segment.map((token) => ('text' in token ? token.text : undefined));
  return texts.includes(undefined) ? undefined : texts.join('');
}
