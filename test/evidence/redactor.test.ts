import fc from 'fast-check';
import { expect, test } from 'vitest';
import { equalsMasked, Redactor, secretPatterns } from '../../src/evidence/redactor.js';

const SECRET = 'made/up "secret"';
const FORMS = [SECRET, JSON.stringify(SECRET), encodeURIComponent(SECRET), btoa(SECRET)];

test('a secret is masked in each of its forms, wherever the stream is cut', () => {
  const text = `made/up ${FORMS.join(' ')} made/`;
  const property = fc.property(fc.array(fc.nat(text.length)), (cuts) => {
    const redactor = new Redactor(secretPatterns([SECRET]));
    const ends = [0, ...cuts.toSorted((a, b) => a - b), text.length];
    const chunks = ends.slice(1).map((end, index) => redactor.push(Buffer.from(text.slice(ends[index], end))));
    expect(String(Buffer.concat([...chunks, redactor.end()]))).toBe(
      'made/up [redacted] "[redacted]" [redacted] [redacted]== made/',
    );
  });
  fc.assert(property, { seed: 6 });
});

test.for([
  [{ added: ['test/[redacted].js'] }, { added: ['test/postgres.js'] }, true],
  ['[redacted]/a/[redacted]', 'postgres/a/postgres', true],
  [{ added: ['test/[redacted].js'] }, { added: ['test/postgres.js', 'test/b.js'] }, false],
  ['test/[redacted].js', 'test/a.js', false],
  ['test/[redacted].js', 'lib/postgres.js', false],
  ['[redacted]/a/[redacted]', 'postgres/b/postgres', false],
  ['test/a.js', 'test/b.js', false],
])('a mask stands only for text as long as a secret: %j and %j', ([stored, found, same]) => {
  expect(equalsMasked(stored, found)).toBe(same);
});
