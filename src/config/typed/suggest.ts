import { distance } from 'fastest-levenshtein';

/** A name with case, width, spaces, hyphens and underscores set aside. */
export function folded(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '');
}

/** The name that was probably meant, or else all of them. */
export function suggest(typed: string, known: readonly string[]): string {
  const word = folded(typed.slice(0, 100));
  const [best] = known.map((name) => ({ name, gap: distance(word, folded(name)) })).sort((a, b) => a.gap - b.gap);
  const close = best && best.gap <= Math.max(2, word.length / 3) && best.gap < word.length;
  return close ? `Did you mean ${best.name}?` : `Expected one of: ${known.join(', ')}.`;
}
