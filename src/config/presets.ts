import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { packagePath } from '../host/package.js';
import type { PolicySection } from '../model/formats.js';

export type PresetName = NonNullable<PolicySection['preset']>;

export interface Preset extends Pick<PolicySection, 'setup' | 'test' | 'report'> {
  setup_inputs: string[];
  setup_derives?: false;
  build_outputs: string[];
  tests: string[];
  locked: string[];
}

const EMPTY: Preset = { setup_inputs: [], build_outputs: [], tests: [], locked: [] };

/** A file of policies/, on top of the one that it `extends`. */
export function loadPreset(name: string): Preset {
  const file = readFileSync(packagePath('policies', `${name}.yaml`), 'utf8');
  const { extends: parent, ...own } = parse(file) as Partial<Preset> & { extends?: string };
  const base = parent ? loadPreset(parent) : EMPTY;
  return {
    ...base,
    ...own,
    setup_inputs: [...base.setup_inputs, ...(own.setup_inputs ?? [])],
    build_outputs: [...base.build_outputs, ...(own.build_outputs ?? [])],
    tests: [...base.tests, ...(own.tests ?? [])],
    locked: [...base.locked, ...(own.locked ?? [])],
  };
}
