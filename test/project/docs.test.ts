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
  'README.md': 110,
  'BOOTSTRAP.md': 190,
  'CHANGELOG.md': 130,
  'SECURITY.md': 150,
  'AGENTS.md': 50,
  'skill/SKILL.md': 40,
  'docs/agents.md': 190,
  'docs/architecture.md': 140,
  'docs/backtest.md': 110,
  'docs/backup.md': 60,
  'docs/commands.md': 1000,
  'docs/configuration.md': 110,
  'docs/dashboard.md': 130,
  'docs/delivery.md': 180,
  'docs/evidence.md': 130,
  'docs/forges.md': 100,
  'docs/formats.md': 150,
  'docs/gateway.md': 80,
  'docs/glossary.md': 70,
  'docs/grading.md': 140,
  'docs/guide.md': 180,
  'docs/homes.md': 100,
  'docs/housekeeping.md': 60,
  'docs/intake.md': 150,
  'docs/keys.md': 240,
  'docs/kubernetes.md': 80,
  'docs/needs.md': 100,
  'docs/performance.md': 240,
  'docs/planning.md': 80,
  'docs/proof.md': 150,
  'docs/providers.md': 80,
  'docs/repositories.md': 70,
  'docs/results.md': 110,
  'docs/review.md': 130,
  'docs/runners.md': 130,
  'docs/sandboxes.md': 120,
  'docs/specs.md': 150,
  'docs/threads.md': 100,
  'docs/troubleshooting.md': 320,
  'docs/unattended.md': 150,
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
  const lines = [
    ...PAGES.flatMap((name) => codeBlocks(name)).flatMap((block) => block.match(/^relay [^#|\n]*/gm) ?? []),
    ...PAGES.flatMap((name) => page(name).match(/(?<=^ *\$ )relay [^#|\n]*/gm) ?? []),
  ];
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

test('every message on the troubleshooting page is one that the source has', () => {
  const files = execFileSync('git', ['ls-files', 'src/*.ts'], { cwd: CHECKOUT, encoding: 'utf8' }).trim().split('\n');
  const sources = files.map((file) => page(file).replace(/\\(?=[`'])/g, ''));
  const messages = page('docs/troubleshooting.md').match(/(?<=^> ).+/gm);
  expect(messages.length).toBeGreaterThan(50);
  // An ellipsis stands for what varies. The fixed parts must be on one line of one file, in their order.
  const isInSource = (message: string) => {
    const parts = message.split('…').map((part) => part.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&'));
    const pattern = new RegExp(parts.filter(Boolean).join('.*'));
    return sources.some((source) => pattern.test(source));
  };
  expect(messages.filter((message) => !isInSource(message))).toEqual([]);
});
