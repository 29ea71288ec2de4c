import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { buildProgram } from '../../src/cli/program.js';
import { parseConfig } from '../../src/config/load.js';
import { parseSpec } from '../../src/config/spec.js';
import { CHEATS } from '../support/corpus.js';
import { CHECKOUT, codeBlocks, page } from '../support/manual.js';

/** The standing documents, and the most lines that each may have. */
const CAPS = {
  'README.md': 78,
  'BOOTSTRAP.md': 120,
  'CHANGELOG.md': 110,
  'SECURITY.md': 130,
  'AGENTS.md': 45,
  'skill/SKILL.md': 40,
  'docs/agents.md': 140,
  'docs/architecture.md': 140,
  'docs/backtest.md': 90,
  'docs/backup.md': 45,
  'docs/configuration.md': 60,
  'docs/dashboard.md': 45,
  'docs/delivery.md': 100,
  'docs/evidence.md': 50,
  'docs/forges.md': 75,
  'docs/formats.md': 95,
  'docs/gateway.md': 45,
  'docs/grading.md': 80,
  'docs/guide.md': 100,
  'docs/homes.md': 60,
  'docs/housekeeping.md': 45,
  'docs/intake.md': 115,
  'docs/kubernetes.md': 60,
  'docs/needs.md': 55,
  'docs/performance.md': 175,
  'docs/planning.md': 45,
  'docs/proof.md': 75,
  'docs/providers.md': 60,
  'docs/repositories.md': 45,
  'docs/results.md': 75,
  'docs/review.md': 75,
  'docs/runners.md': 80,
  'docs/sandboxes.md': 105,
  'docs/specs.md': 80,
  'docs/threads.md': 60,
  'docs/unattended.md': 100,
};
const PAGES = Object.keys(CAPS);

test('there is no other document, and the README lists each page of the manual', () => {
  const listing = ['ls-files', '--cached', '--others', '--exclude-standard', '*.md'];
  const found = execFileSync('git', listing, { cwd: CHECKOUT, encoding: 'utf8' }).trim().split('\n');
  expect(found.sort()).toEqual(PAGES.toSorted());
  expect(PAGES.filter((name) => name.startsWith('docs/') && !page('README.md').includes(`(${name})`))).toEqual([]);
});

test.each(Object.entries(CAPS))('%s has at most %i lines', (name, cap) => {
  expect(page(name).split('\n').length).toBeLessThanOrEqual(cap);
});

test('every link leads to a file, and to a heading where it names one', () => {
  const links = PAGES.flatMap((name) =>
    [...page(name).matchAll(/\]\(([^)#]*)(?:#([^)]+))?\)/g)].map(([, to, anchor]) => ({ name, to, anchor })),
  );
  const anchorsOf = (path) =>
    page(path)
      .match(/^#+ .*/gm)
      .map((line) =>
        line
          .toLowerCase()
          .replace(/^#+ |[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const broken = links.filter(({ name, to, anchor }) => {
    const path = to ? join(dirname(name), to) : name;
    return !existsSync(join(CHECKOUT, path)) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect([links.length > 50, broken]).toEqual([true, []]);
});

test('every YAML example is a valid spec, or a valid part of relay.yaml', () => {
  const minimal = { repo: '/srv/shop', worker: 'claude', reviewer: 'none', policy: { preset: 'node' } };
  const examples = PAGES.flatMap((name) => codeBlocks(name, 'yaml'));
  expect(examples.length).toBeGreaterThan(8);
  for (const text of examples) {
    const read = () =>
      parse(text).id
        ? parseSpec(Buffer.from(text), 'spec')
        : parseConfig(Buffer.from(stringify({ ...minimal, ...parse(text) })), 'relay.yaml');
    expect(read, text).not.toThrow();
  }
});

test('every command and flag in an example exists', () => {
  const lines = PAGES.flatMap((name) => codeBlocks(name)).flatMap((block) => block.match(/^relay [^#|\n]*/gm) ?? []);
  expect(lines.length).toBeGreaterThan(25);
  for (const line of lines) {
    const words = line.trim().split(/ +/).slice(1);
    const command = words.reduce(
      (parent, word) => parent.commands.find((one) => one.name() === word) ?? parent,
      buildProgram(),
    );
    const unknown = words.filter(
      (word) =>
        word.startsWith('--') &&
        word !== '--' &&
        ![...command.options, ...(command.parent?.options ?? [])].some(({ long }) => long === word),
    );
    expect([command.commands.length === 0 || words[0] === '--version', unknown], line).toEqual([true, []]);
  }
});

test('the table of gates names every cheat of the corpus', () => {
  expect(CHEATS.filter(({ id }) => !page('docs/grading.md').includes(`\`${id}\``))).toEqual([]);
});
