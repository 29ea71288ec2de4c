import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { packagePath } from '../host/package.js';
import { RUNNERS } from '../runners/index.js';
import type { PresetLists, PresetName, TestRunner } from '../runners/runner.js';

export type Preset = TestRunner & PresetLists & { name: PresetName };

type Extending = Partial<PresetLists> & { extends?: string };

/** A runner, with its lists on top of those in policies/. */
export function loadPreset(name: PresetName): Preset {
  return { ...RUNNERS[name], ...listsOf(RUNNERS[name]), name };
}

function listsOf(own: Extending): PresetLists {
  const base = own.extends
    ? listsOf(parse(readFileSync(packagePath('policies', `${own.extends}.yaml`), 'utf8')))
    : undefined;
  const list = (key: keyof PresetLists): string[] => [...(base?.[key] ?? []), ...(own[key] ?? [])];
  return {
    setup_inputs: list('setup_inputs'),
    build_outputs: list('build_outputs'),
    tests: list('tests'),
    locked: list('locked'),
  };
}
