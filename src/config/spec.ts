import type { Spec, SpecTest } from '../model/formats.js';
import { type Place, readTyped } from './typed/read.js';
import { readCommand, readGlobs, readPath } from './typed/values.js';

/** The spec that these bytes hold, in its clean form. It depends on nothing else, so an auditor gets the same one. */
export function parseSpec(bytes: Uint8Array, fileName: string): Spec {
  const { value: spec, place } = readTyped('spec', bytes, fileName);
  if (spec.id.endsWith('.lock')) throw place.at('id').problem('names a branch, so it may not end in ".lock".');
  if (spec.depends_on?.includes(spec.id)) throw place.at('depends_on').problem('names this very spec.');
  if (!spec.goal.trim()) throw place.at('goal').problem('is empty.');
  for (const [index, { run }] of (spec.checks ?? []).entries()) readCommand(run, place.at('checks', index, 'run'));
  return {
    ...spec,
    goal: spec.goal.trim(),
    done: spec.done.map((line) => line.trim()),
    scope: readGlobs(spec.scope, place.at('scope')),
    ...(spec.may_change && { may_change: readGlobs(spec.may_change, place.at('may_change')) }),
    ...(spec.tests && { tests: readTests(spec.tests, place.at('tests')) }),
  };
}

function readTests(written: SpecTest[], place: Place): SpecTest[] {
  const files = new Set<string>();
  const folders = new Set<string>();
  return written.map((test, index) => {
    const here = place.at(index, 'path');
    const path = readPath(test.path, here);
    if (path === '' || test.path.endsWith('/')) throw here.problem('must name a file.');
    const parents = [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
    if (folders.has(path) || [path, ...parents].some((one) => files.has(one))) {
      throw here.problem('clashes with the path of an earlier test.');
    }
    files.add(path);
    for (const parent of parents) folders.add(parent);
    return { ...test, path };
  });
}
