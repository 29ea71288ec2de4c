import { expect, test } from 'vitest';
import { readSpec } from '../../src/config/spec.js';
import { listSources } from '../../src/intake/source.js';

const read = (text: string | Buffer, name = 'slugs.md') => readSpec(Buffer.from(text), name);
const PLAIN = '# Slugs keep accents\n\nSee src/slug.js.\n\n## Done when\n\n- `é` becomes `e`\n- Digits stay\n';
const SPEC = {
  ...{ id: 'slugs', goal: 'Slugs keep accents', done: ['`é` becomes `e`', 'Digits stay'] },
  ...{ risk: 'default', scope: ['**'], context: 'See src/slug.js.' },
};

test.each([
  ['as it is', PLAIN],
  ['with CRLF and a byte-order mark', `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`],
  ['with no blank lines', PLAIN.replaceAll('\n\n', '\n').trimEnd()],
  ['with an underlined heading', PLAIN.replace('# Slugs keep accents', 'Slugs keep accents\n===')],
  ['with a bold line for a heading', PLAIN.replace('## Done when', '**Done When:**')],
  ['with that line at the end of a paragraph', PLAIN.replace('\n\n## Done when', '\nDone when:')],
  ['with boxes', PLAIN.replace('- `', '- [ ] `').replace('- D', '- [x] D')],
  ['with the no-break spaces of a web page', PLAIN.replace(/^(#+|-) /gm, '$1\u00a0')],
  ['with numbers', PLAIN.replace('- `', '1. `').replace('- D', '2. D')],
  ['with two kinds of bullet', PLAIN.replace('- D', '* D')],
  ['with a wrapped item', PLAIN.replace('Digits stay', 'Digits\n  stay')],
  ['with empty front matter', `---\n# nothing\n---\n${PLAIN}`],
])('a Markdown spec is read %s', (_name, text) => {
  expect(read(text)).toEqual({ spec: SPEC, defaulted: ['risk', 'scope'] });
});

test('front matter holds the other keys, and none of it is context', () => {
  const keys = '\n---\nrisk: Low\ntests:\n  - { path: test/a.js, content: SECRET, hidden: true }\n---\n';
  const tests = [{ path: 'test/a.js', content: 'SECRET', hidden: true }];
  expect(read(keys + PLAIN)).toEqual({ spec: { ...SPEC, risk: 'low', tests }, defaulted: ['scope'] });
});

test('code and subheadings among the criteria drop none of them, and prose about risk is prose', () => {
  const more =
    '```\nscope: [openid]\n```\n- Third\n\n### Errors\n\n- Fourth\n\n## Notes\n\nRisk: it may be slow.\n\n- No criterion\n';
  expect(read(PLAIN + more).spec.done.slice(2)).toEqual(['Third', 'Fourth']);
  expect(read(PLAIN.replace('## Done when', 'Done when:') + more).spec.done.slice(2)).toEqual(['Third']);
});

test('nothing that was typed is lost', () => {
  const { spec } = read(`${PLAIN}  - also 0\n\nAfter.\n\n\`\`\`\n## Done when\n- quoted\n\`\`\`\n`);
  expect([spec.done[1], spec.context]).toEqual([
    'Digits stay\n  - also 0',
    'See src/slug.js.\n\nAfter.\n\n```\n## Done when\n- quoted\n```',
  ]);
});

test.each([
  ['# Ideas\n\n- Be faster\n', 'has no "Done when" list'],
  ['', 'has no "Done when" list'],
  [PLAIN.replaceAll('- ', '• '), ':5: "Done when" is followed by no list'],
  [`${PLAIN}\n## Done when\n- more\n`, ':10: This is a second'],
  [PLAIN.replace('# Slugs', '#Slugs'), 'no heading'],
  [`---\nrisk: low\n${PLAIN}`, ':1: The front matter has no end'],
  [`risk: low\n---\n${PLAIN}`, 'looks like front matter'],
  [`+++\nrisk = "low"\n+++\n${PLAIN}`, 'looks like front matter'],
  [PLAIN.replace('See', '---\nchecks: [make]\n---\nSee'), ':4: This looks like front matter'],
  [`${PLAIN}\nRisk: High\n`, ':10: This looks like'],
  [PLAIN.replace('See', '- **Scope:** src/\n\nSee'), ':3: This looks like'],
  [PLAIN.replace('See', '---\ntitle: Slugs\nrisk: low\n---\nSee'), ':5: This looks like'],
  [`\`\`\`yaml\nrisk: low\n\`\`\`\n${PLAIN}`, ':2: This looks like'],
  [`${PLAIN}\n\`\`\`yaml\ntests:\n  - { path: a, content: b, hidden: true }\n\`\`\`\n`, ':11: This looks like'],
  [`---\n\nscpoe: src/\n---\n${PLAIN}`, ':3: scpoe is not a known key'],
  [`---\ngoal: Other\n---\n${PLAIN}`, ':2: goal comes from the first heading'],
  [`---\nid: other\n---\n${PLAIN}`, 'differs from the id'],
  [PLAIN + '\n'.repeat(20_000), 'more than 20000 lines'],
  [Buffer.from(PLAIN, 'utf16le'), 'not UTF-8'],
])('refusal %# names its cause', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test('a name that cannot be an id is refused', () => {
  expect(() => read(PLAIN, 'My Note.md')).toThrow("The file's name is the spec's id, which names a branch");
});

test.each([
  [
    '- [ ] One\n- [x] Old\n- a note\n  - [ ] Two\n- [X] Parent\n  - [ ] Left\n\n```\n- [ ] Quoted\n```',
    ['One', 'Two', 'Left'],
  ],
  ['## Done\n### v1\n- Old\n## Next\n- One\n- ~~Two~~ (dropped)\n\nDone:\n- Older', ['One']],
  ['# To do\n* One\n  - its detail\n* ~~Old~~\n\n1. Two\n\n## Done\n- Older', ['One', 'Two']],
  ['-\u00a0[\u00a0]\u00a0One\n\u001b[1m- [ ] Cafe\u0301\u001b[0m', ['One', 'Café']],
  ['Only prose.', []],
])('the open items of list %#', (text, goals) => {
  expect(listSources(text).map(({ goal }) => goal)).toEqual(goals);
});

test('an item stays the same when it moves to another heading, and items that read alike stay apart', () => {
  const subjects = (text: string) => listSources(text).map(({ subject }) => subject);
  expect(subjects('## Now\n- One')).toEqual(subjects('## Later\n- One'));
  const nested = '- Web\n  - [ ] Add tests\n- API\n  - [ ] Add tests';
  for (const text of [nested, '## Web\n- Add tests\n## API\n- Add tests']) {
    expect(new Set(subjects(text)).size).toBe(2);
    expect(listSources(text)[1].text).toContain('under "API"');
  }
});
