import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { referencePages } from '../../scripts/lib/reference.js';
import { buildProgram } from '../../src/cli/program.js';
import { parseConfig } from '../../src/config/load.js';
import { schemas } from '../../src/model/generated/schemas.js';
import { page } from '../support/manual.js';

test.each(['docs/commands.md', 'docs/keys.md'])('%s is what `npm run docs` writes', (name) => {
  expect(page(name), 'Run `npm run docs`, and commit the result.').toBe(referencePages(buildProgram(), schemas)[name]);
});

test('a key with no description cannot be left out of the reference unnoticed', () => {
  const spec = { ...schemas.spec, properties: { owner: { type: 'string' } } };
  expect(() => referencePages(buildProgram(), { ...schemas, spec })).toThrow('The key owner has no description');
});

test('writing a default that the reference gives into relay.yaml changes nothing', () => {
  const minimal = { repo: '/srv/shop', worker: 'claude', reviewer: 'none', policy: { preset: 'node' } };
  const read = (config: object) => parseConfig(Buffer.from(stringify(config)), 'relay.yaml');
  const [ofRelayYaml] = page('docs/keys.md').split('### An agent');
  // Only a number or a code span is a value. The other defaults are in words.
  const defaults = [...ofRelayYaml.matchAll(/^\| `(\w+)(?:\.(\w+))?` \| [^|]+ \| (\d+|`[^`]+`) \|/gm)];
  expect(defaults.length).toBeGreaterThan(20);
  for (const [row, section, key, text] of defaults) {
    const value = parse(text.replaceAll('`', ''));
    expect(read({ ...minimal, [section]: key ? { ...minimal[section], [key]: value } : value }), row).toEqual(
      read(minimal),
    );
  }
});
