import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const SOURCE = join(import.meta.dirname, '../../src');
const GATES = ['admission', 'grading', 'review', 'delivery'];
const LAYERS = [
  ['index.ts', 'cli', 'web'],
  ['daemon', 'planning', 'threads', 'landing'],
  ['backup'],
  ['attempt', 'audit'],
  ['jobs'],
  GATES,
  ['agents', 'gateway', 'evidence', 'workspace'],
  ['sandbox', 'git', 'store', 'config'],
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

function reachable(start) {
  const seen = new Set(imports.get(start));
  for (const file of seen) for (const next of imports.get(file) ?? []) seen.add(next);
  return seen;
}

test('every file is in a layer, and imports point down', () => {
  expect(edges.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(edges.filter(({ from, to }) => layerOf(to) < layerOf(from))).toEqual([]);
});

test('the gates do not call each other', () => {
  const crosses = ({ from, to }) =>
    folderOf(from) !== folderOf(to) && [from, to].every((file) => GATES.includes(folderOf(file)));
  expect(edges.filter(crosses)).toEqual([]);
});

test('no import goes in a circle', () => {
  expect(files.filter((file) => reachable(file).has(file))).toEqual([]);
});

test('the model does no I/O', () => {
  const effectful = /^(node:(fs|child_process|net|http)|execa)/;
  expect(
    files.filter((file) => folderOf(file) === 'model' && specifiers(file).some((name) => effectful.test(name))),
  ).toEqual([]);
});

test('nothing that the daemon imports can sign for the owner', () => {
  const signers = files.filter((file) => /'-Y',\s*'sign'/.test(text(file)));
  expect(signers).toEqual(['cli/owner/sign.ts']);
  expect(reachable('cli/work/run.ts')).toContain(signers[0]);
  expect(reachable('cli/work/daemon.ts')).not.toContain(signers[0]);
});
