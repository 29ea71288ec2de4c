import { InputError } from './errors.js';

/** `*`, `?`, one character, or `[…]`, which is both a set and, for names such as `[id].tsx`, its own text. */
export type Token = { kind: 'star' | 'any' } | { kind: 'char' | 'set'; text: string };

/** One name in a path, or `**` for any number of them. */
export type Segment = Token[] | '**';

export const MAX_ALTERNATIVES = 256;

/** The brace-free patterns that a glob stands for. Matching and the comparison of scopes share this one reading. */
export function parseGlob(glob: string): Segment[][] {
  return expandBraces(glob).map((pattern) =>
    pattern
      .split('/')
      .filter((name, index, names) => name !== '**' || names[index - 1] !== '**')
      .map((name) => (name === '**' ? name : tokenize(name))),
  );
}

export function expandBraces(glob: string): string[] {
  const done = new Set<string>();
  const pending = [glob];
  for (let steps = 0; pending.length > 0; steps++) {
    if (done.size + pending.length > MAX_ALTERNATIVES || steps > MAX_ALTERNATIVES * 8) {
      throw new InputError(`${glob} has more than ${MAX_ALTERNATIVES} alternatives.`);
    }
    const pattern = pending.pop() as string;
    const bounds = firstGroup(pattern);
    if (!bounds) {
      done.add(pattern);
      continue;
    }
    const [before, after] = [pattern.slice(0, bounds[0]), pattern.slice((bounds.at(-1) as number) + 1)];
    for (let at = bounds.length - 1; at > 0; at--) {
      pending.push(before + pattern.slice((bounds[at - 1] as number) + 1, bounds[at]) + after);
    }
  }
  return [...done];
}

/** Where the `{`, the commas and the `}` of the first group to close are. Braces with no comma are text. */
function firstGroup(pattern: string): number[] | undefined {
  const open: number[][] = [];
  for (let at = 0; at < pattern.length; at++) {
    const char = pattern[at];
    if (char === '\\') at++;
    else if (char === '{') open.push([at]);
    else if (char === ',') open.at(-1)?.push(at);
    else if (char === '}') {
      const group = open.pop();
      if (group && group.length > 1) return [...group, at];
    }
  }
  return undefined;
}

function tokenize(name: string): Token[] {
  return (name.match(/\\.|\*+|\[[^\]\\]+\]|./gsu) ?? []).map((text): Token => {
    if (text.startsWith('*')) return { kind: 'star' };
    if (text === '?') return { kind: 'any' };
    if (text.startsWith('[') && text.length > 1) return { kind: 'set', text };
    return { kind: 'char', text: text.replace(/^\\(?=.)/su, '') };
  });
}
