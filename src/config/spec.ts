import type { Launch, Spec, SpecTest } from '../model/formats.js';
import { type Defaulted, isMarkdown, readMarkdownSpec } from './markdown-spec.js';
import { type Place, readTyped } from './typed/read.js';
import { readCommand, readGlobs, readPath } from './typed/values.js';

/** What `launch.spec_rules` records. Raise it whenever the same bytes come to be read or judged differently. */
export const SPEC_RULES = 2;

/** The spec that these bytes hold under this name, in its clean form. It depends on nothing else, so an auditor gets the same one. */
export function parseSpec(...given: Parameters<typeof readSpec>): Spec {
  return readSpec(...given).spec;
}

/** The same, with the keys that Relay filled in. */
export function readSpec(
  bytes: Uint8Array,
  fileName: string,
  options = { allowAmbiguity: false },
): { spec: Spec; defaulted: Defaulted[] } {
  const { value, place, defaulted } = isMarkdown(fileName)
    ? readMarkdownSpec(bytes, fileName, options)
    : { ...readTyped('spec', bytes, fileName, options), defaulted: [] };
  return { spec: cleaned(value, place), defaulted };
}

function cleaned(spec: Spec, place: Place): Spec {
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

/** The spec in an attempt's evidence, by the rules of its launch. Under the first rules, every `stdout` was exact. */
export function parseLaunchedSpec(bytes: Uint8Array, launch: Pick<Launch, 'spec_file' | 'spec_rules'>): Spec {
  const spec = parseSpec(bytes, launch.spec_file, { allowAmbiguity: true });
  if (launch.spec_rules || !spec.checks) return spec;
  return { ...spec, checks: spec.checks.map((one) => (one.stdout === undefined ? one : { ...one, exact: true })) };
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
