import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const SOURCE = join(import.meta.dirname, '../../src');
const GATES = ['admission', 'grading', 'review', 'delivery'];
const KINDS_OF_JOB = ['planning', 'threads', 'landing'];
const LAYERS = [
  ['index.ts', 'cli', 'web'],
  ['daemon', 'backup'],
  ['needs', 'intake'],
  KINDS_OF_JOB,
  ['attempt', 'audit', 'backtest', 'doctor'],
  ['jobs'],
  GATES,
  ['agents', 'gateway', 'evidence', 'workspace'],
  ['sandbox', 'git', 'store', 'config'],
  ['runners'],
  ['host'],
  ['model'],
];

const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
const text = (file) => readFileSync(join(SOURCE, file), 'utf8');
const specifiers = (file) =>
  [...text(file).matchAll(/(?:\bfrom |\bimport\(|^import )'([^']+)'/gm)].map(([, name]) => name);
const imports = new Map(
  files.map((file) => [
    file,
    specifiers(file)
      .filter((name) => name.startsWith('.'))
      .map((name) => join(dirname(file), name.replace(/\.js$/, '.ts'))),
  ]),
);
const folderOf = (file) => file.split('/')[0];
const layerOf = (file) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));
const edges = [...imports].flatMap(([from, targets]) => targets.map((to) => ({ from, to })));

function reachable(start, graph = imports) {
  const seen = new Set(graph.get(start));
  for (const file of seen) for (const next of graph.get(file) ?? []) seen.add(next);
  return seen;
}

test('every file is in a layer, and imports point down', () => {
  expect(edges.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(edges.filter(({ from, to }) => layerOf(to) < layerOf(from))).toEqual([]);
});

test.each([[GATES], [KINDS_OF_JOB]])('%j do not call each other', (folders) => {
  const crosses = ({ from, to }) =>
    folderOf(from) !== folderOf(to) && [from, to].every((file) => folders.includes(folderOf(file)));
  expect(edges.filter(crosses)).toEqual([]);
});

test('no import goes in a circle', () => {
  expect(files.filter((file) => reachable(file).has(file))).toEqual([]);
});

test('no folders import each other in a circle', () => {
  const folders = new Map(LAYERS.flat().map((folder) => [folder, []]));
  for (const { from, to } of edges) if (folderOf(from) !== folderOf(to)) folders.get(folderOf(from)).push(folderOf(to));
  expect(reachable('daemon', folders)).toContain('landing');
  expect([...folders.keys()].filter((folder) => reachable(folder, folders).has(folder))).toEqual([]);
});

test('the model does no I/O', () => {
  const effectful = /^(node:(fs|child_process|net|http)|execa)/;
  expect(
    files.filter((file) => folderOf(file) === 'model' && specifiers(file).some((name) => effectful.test(name))),
  ).toEqual([]);
});

test('nothing that the daemon or the MCP server imports can sign for the owner', () => {
  const signers = files.filter((file) => /'-Y',\s*'sign'/.test(text(file)));
  expect(signers).toEqual(['cli/owner/sign.ts']);
  expect(reachable('cli/work/run.ts')).toContain(signers[0]);
  for (const entry of ['cli/work/daemon.ts', 'cli/mcp/serve.ts'])
    expect([reachable(entry).size > 100, reachable(entry).has(signers[0])], entry).toEqual([true, false]);
});
