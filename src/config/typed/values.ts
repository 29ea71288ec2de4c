import bytes from 'bytes';
import ms, { type StringValue } from 'ms';
import { MAX_ALTERNATIVES, parseGlob, type Segment } from '../../model/glob-syntax.js';
import { oneLine } from '../../model/text.js';
import type { Place } from './read.js';

export const MAX_GLOBS = 1000;
const MAX_PATH_LENGTH = 1024;
/** Each further one multiplies the work of a failing match. */
const MAX_STARS = 4;

const quoted = (text: string): string => JSON.stringify(oneLine(text, 60));

export function readDuration(text: string, place: Pick<Place, 'problem'>): number {
  const parts = text.trim().match(/^(?:\d+(?:\.\d+)? ?[a-z]+ ?){1,4}$/i) ? text.match(/[\d.]+ ?[a-z]+/gi) : null;
  const total = parts?.reduce((sum, part) => sum + ms(part as StringValue), 0);
  if (!total) throw place.problem(`must be a time with its unit, such as 90s, 10m, 2h or 7d, not ${quoted(text)}.`);
  return Math.ceil(total);
}

/** Docker's `4g`, Kubernetes' `4Gi` and `4 GB` are all powers of 1024. */
export function readSize(text: string, place: Place): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([kmgt])i?b?$/i.exec(text.trim()) ?? [];
  const size = unit && bytes.parse(`${amount}${unit}b`);
  if (!size) throw place.problem(`must be a size with its unit, such as 512MB or 4GB, not ${quoted(text)}.`);
  return size;
}

/** A no-break space further on may be meant, as the input of a check. */
export function readCommand<Text extends string | undefined>(text: Text, place: Place): Text {
  if (text?.includes('\0')) throw place.problem('holds a NUL, which no command can.');
  if (/^[\w./-]+\u00a0/.test(text ?? '')) {
    throw place.problem('holds a no-break space, as text from a web page does. Type a space.');
  }
  return text;
}

export function readUrl(text: string, place: Pick<Place, 'problem'>): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw place.problem('must start with https:// or http://.');
  return text.trim();
}

/** A path within the project, with no `./` and no final slash. The project itself is the empty string. */
export function readPath(text: string, place: Place): string {
  const path = text.trim();
  if (path.length > MAX_PATH_LENGTH) throw place.problem(`is longer than ${MAX_PATH_LENGTH} characters.`);
  if (/\p{Cc}/u.test(path)) throw place.problem('holds a line break or a control character. Give one path an item.');
  if (/^([/~]|[a-z]:[\\/])/i.test(path)) throw place.problem(`must be relative to the project, not ${quoted(path)}.`);
  if (/\\(?![\\*?[\]{},!])|\w\\\*/.test(path)) throw place.problem(`must use "/" between folders: ${quoted(path)}.`);
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  if (names.includes('..')) throw place.problem(`may not leave the project: ${quoted(path)}.`);
  if (names.some((name) => name.toLowerCase() === '.git')) throw place.problem('may not lie in .git.');
  return names.join('/');
}

export function readGlobs(texts: readonly string[], place: Place): string[] {
  if (texts.length > MAX_GLOBS) throw place.problem(`has more than ${MAX_GLOBS} globs.`);
  let patterns = 0;
  return texts.map((text, index) => {
    const glob = readGlob(text, place.at(index));
    patterns += alternativesOf(glob, place.at(index)).length;
    if (patterns > MAX_GLOBS) throw place.problem(`has more than ${MAX_GLOBS} globs, counting each alternative.`);
    return glob;
  });
}

function readGlob(text: string, place: Place): string {
  const path = readPath(text, place);
  const refuse = (advice: string): Error => place.problem(`is ${quoted(text)}. ${advice}`);
  if (path.startsWith('!')) throw refuse('A glob cannot be negated: list what is meant.');
  if (/[?*+@!]\(.*\|.*\)/.test(path)) throw refuse('Write alternatives as {a,b}.');
  if (/[“”‘’]$/.test(path)) throw refuse('Use straight quotes.');
  const unbraced = path.replace(/\\./g, '').replace(/\{.*\}/, '');
  if (/[,;]|\*\s/.test(unbraced) || /\{[^}]*, /.test(path)) {
    throw refuse('Give one glob an item, with no space in {a,b}. A comma in a name is written "\\,".');
  }
  if (/[^/{,]\*\*|\*\*[^/},]/.test(path)) throw refuse('"**" stands alone between slashes, as in src/**/*.js.');
  if (path === '') return '**';
  return /\/\.?$/.test(text.trim()) && !path.endsWith('**') ? `${path}/**` : path;
}

function alternativesOf(glob: string, place: Place): Segment[][] {
  let patterns: Segment[][];
  try {
    patterns = parseGlob(glob);
  } catch {
    throw place.problem(`has more than ${MAX_ALTERNATIVES} alternatives.`);
  }
  const stars = (segment: Segment): number =>
    segment === '**' ? 0 : segment.filter(({ kind }) => kind === 'star').length;
  const tooMany = (pattern: Segment[]): boolean =>
    pattern.filter((segment) => segment === '**').length > MAX_STARS || pattern.some((one) => stars(one) > MAX_STARS);
  if (patterns.some(tooMany)) throw place.problem(`has more than ${MAX_STARS} "*" in a name, or "**" in a path.`);
  return patterns;
}
