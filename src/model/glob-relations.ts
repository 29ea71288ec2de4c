import { parseGlob, type Segment, type Token } from './glob-syntax.js';
import { setHas } from './globs.js';

/** Whether some path could match both. In doubt, yes. */
export function mayOverlap(left: string, right: string): boolean {
  const others = parseGlob(right);
  return parseGlob(left).some((one) => others.some((other) => meet(one, other, isGlobstar, namesMeet)));
}

/** Whether every path that `inner` matches is matched by `outer`. In doubt, no. */
export function isWithin(inner: string, outer: readonly string[]): boolean {
  const wide = outer.flatMap(parseGlob);
  return parseGlob(inner).every((narrow) => wide.some((one) => covers(one, narrow, isGlobstar, nameCovers)));
}

const isGlobstar = (segment: Segment): boolean => segment === '**';
const isStar = ({ kind }: Token): boolean => kind === 'star';

function namesMeet(left: Segment, right: Segment): boolean {
  // A set stands for one character or for its own text, so a star is its upper bound.
  const widened = (name: Segment): Token[] =>
    (name as Token[]).map((token) => (token.kind === 'set' ? { kind: 'star' } : token));
  return meet(
    widened(left),
    widened(right),
    isStar,
    (a, b) => a.kind !== 'char' || b.kind !== 'char' || a.text === b.text,
  );
}

function nameCovers(wide: Segment, narrow: Segment): boolean {
  return covers(wide as Token[], narrow as Token[], isStar, (a, b) => {
    if (a.kind === 'any') return b.kind === 'any' || b.kind === 'char';
    if (a.kind === 'set' && b.kind === 'char') return setHas(a.text, b.text);
    return 'text' in a && 'text' in b && a.kind === b.kind && a.text === b.text;
  });
}

/** Whether two sequences, whose wild items stand for any run, can spell the same thing. */
function meet<T>(left: T[], right: T[], wild: (item: T) => boolean, agree: (a: T, b: T) => boolean): boolean {
  return align(left, right, (a, b) => {
    const either = (a !== undefined && wild(a)) || (b !== undefined && wild(b));
    return either ? 'either' : a !== undefined && b !== undefined && agree(a, b) && 'both';
  });
}

/** Whether `wide` can spell all that `narrow` can. */
function covers<T>(wide: T[], narrow: T[], wild: (item: T) => boolean, includes: (a: T, b: T) => boolean): boolean {
  return align(wide, narrow, (a, b) => {
    if (a === undefined) return false;
    return wild(a) ? 'either' : b !== undefined && !wild(b) && includes(a, b) && 'both';
  });
}

/** Whether both ends can be reached, where `step` says if a pair of items is passed together or one at a time. */
function align<T>(left: T[], right: T[], step: (a?: T, b?: T) => 'either' | 'both' | false): boolean {
  const width = right.length + 1;
  const reached = new Set([0]);
  for (const state of reached) {
    const [i, j] = [Math.floor(state / width), state % width];
    if (i === left.length && j === right.length) return true;
    const move = step(left[i], right[j]);
    if (move === 'both') reached.add(state + width + 1);
    if (move === 'either' && i < left.length) reached.add(state + width);
    if (move === 'either' && j < right.length) reached.add(state + 1);
  }
  return false;
}
