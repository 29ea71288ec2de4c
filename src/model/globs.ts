import { parseGlob, type Segment, type Token } from './glob-syntax.js';

/**
 * Whether a path matches any of the globs. `*` stays within a name and `**` crosses folders; both match dot files and
 * newlines, so that no name slips past a lock. `dir/**` also matches `dir`, which a link or a file may have replaced.
 */
export function matcher(globs: readonly string[]): (path: string) => boolean {
  const patterns = globs.flatMap(parseGlob);
  if (patterns.length === 0) return () => false;
  const expression = new RegExp(`^(?:${patterns.map(patternSource).join('|')})$`, 'u');
  return (path) => expression.test(`${path}/`);
}

/** A glob that matches just this path. */
export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[{},]|^!/g, '\\$&');
}

export function setHas(set: string, char: string): boolean {
  return new RegExp(`^${setSource(set)}$`, 'u').test(char);
}

function patternSource(segments: Segment[]): string {
  return segments
    .map((segment) => (segment === '**' ? '(?:[^/]+/)*' : `${segment.map(tokenSource).join('')}/`))
    .join('');
}

function tokenSource(token: Token): string {
  switch (token.kind) {
    case 'star':
      return '[^/]*';
    case 'any':
      return '[^/]';
    case 'char':
      return literal(token.text);
    case 'set':
      return `(?:${literal(token.text)}|${setSource(token.text)})`;
  }
}

function setSource(set: string): string {
  const negated = /^\[[!^]/.test(set);
  const members = [...set.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)].map(([, from = '', to = from]) =>
    (from.codePointAt(0) as number) <= (to.codePointAt(0) as number) ? `${literal(from)}-${literal(to)}` : '',
  );
  return `(?!/)[${negated ? '^' : ''}${members.join('')}]`;
}

function literal(text: string): string {
  return text.replace(/\W/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}
