import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { isWithin, mayOverlap } from '../../src/model/glob-relations.js';
import { escapeGlob, matcher } from '../../src/model/globs.js';

const joined = (part: fc.Arbitrary<string>, by: string, maxLength: number) =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(by));
const globOf = (...tokens: string[]) => {
  const name = joined(fc.constantFrom(...tokens), '', 2).filter((text) => text !== '**');
  return joined(fc.oneof({ arbitrary: name, weight: 3 }, fc.constant('**')), '/', 3);
};
const glob = globOf('a', 'b', '*', '?', '{a,b}', '{ab,a/b}', '[ab]', '[!a]');

/** Every path of up to three of these names. */
const NAMES = ['a', 'b', 'aa', 'ab', 'ba', '.a', '[ab]'];
const below = (paths: string[]) => paths.flatMap((path) => NAMES.map((name) => `${path}/${name}`));
const PATHS = [...NAMES, ...below(NAMES), ...below(below(NAMES))];
const matchesOf = (one: string) => PATHS.filter(matcher([one]));

test.for([
  ['src/*', ['src/a', 'src/.env', 'src/a\nb'], ['src/a/b', 'src', 'lib/src/a', 'SRC/a']],
  ['src/**', ['src', 'src/a/.b/c', 'src/a\nb/c'], ['srcs/a', 'a/src/b']],
  ['**/*.test.js', ['a.test.js', '.x/a.test.js'], ['a.test.jsx', 'aXtestXjs', 'a.test.js\n']],
  ['app/[id].tsx', ['app/[id].tsx', 'app/i.tsx'], ['app/id.tsx']],
  ['app/(shop)/+page.ts', ['app/(shop)/+page.ts'], ['app/shop/page.ts']],
  ['{a,b/{c,d}}/?', ['a/é', 'b/d/😀'], ['b/x', 'a/xy']],
  ['{{name}}/[a-c]', ['{{name}}/b'], ['name/b', '{{name}}/d']],
] as const)('%s', ([pattern, yes, no]) => {
  expect([...yes, ...no].filter(matcher([pattern]))).toEqual(yes);
});

test('matching agrees with picomatch, where no "**" ends the glob', () => {
  const common = globOf('a', 'b', '*', '?', '{a,b}', '[ab]').filter((one) => !one.endsWith('**'));
  fc.assert(
    fc.property(common, (one) => {
      const isMatch = picomatch(one, { dot: true });
      expect(matchesOf(one)).toEqual(PATHS.filter((path) => isMatch(path)));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('an escaped path matches itself and no other', () => {
  const path = joined(joined(fc.constantFrom(...'ab*?[]{},!\\.(|$ \né'), '', 4), '/', 2);
  fc.assert(
    fc.property(path, path, (one, other) => {
      expect([one, other].map(matcher([escapeGlob(one)]))).toEqual([true, one === other]);
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test('a scope judged to be within a grant matches no path outside it', () => {
  let within = 0;
  fc.assert(
    fc.property(glob, glob, (inner, outer) => {
      expect(isWithin(inner, [inner])).toBe(true);
      if (!isWithin(inner, [outer])) return;
      within += 1;
      expect(matchesOf(inner).filter(matcher([outer]))).toEqual(matchesOf(inner));
    }),
    { seed: 3, numRuns: 2000 },
  );
  expect(within).toBeGreaterThan(200);
});

test('a scope judged not to reach a high-risk glob shares no path with it', () => {
  let apart = 0;
  fc.assert(
    fc.property(glob, glob, (left, right) => {
      if (mayOverlap(left, right)) return;
      apart += 1;
      expect(matchesOf(left).filter(matcher([right]))).toEqual([]);
    }),
    { seed: 4, numRuns: 2000 },
  );
  expect(apart).toBeGreaterThan(200);
});

test.for([
  ['src/ui/*.ts', 'src/**', true, true],
  ['{docs,src}/**', 'src/**', false, true],
  ['**/*.md', 'docs/**', false, true],
  ['src/*.ts', 'src/auth/**', false, false],
  ['docs/**', '**/*.sql', false, true],
  ['src/**/*.ts', '**/*.sql', false, false],
] as const)('%s against %s: within %s, overlapping %s', ([scope, other, within, overlapping]) => {
  expect([isWithin(scope, [other]), mayOverlap(scope, other)]).toEqual([within, overlapping]);
});
