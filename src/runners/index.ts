import { cargoEcosystem } from './cargo.js';
import { ctestEcosystem } from './ctest.js';
import { generic } from './generic.js';
import { goEcosystem } from './go.js';
import { javascriptEcosystem } from './javascript/ecosystem.js';
import { jvmEcosystem } from './jvm/ecosystem.js';
import { pythonEcosystem } from './python/ecosystem.js';
import type { Ecosystem, PresetName, TestRunner } from './runner.js';

/** Where a folder holds several, the first gives the project its preset. */
export const ECOSYSTEMS: Ecosystem[] = [
  cargoEcosystem,
  goEcosystem,
  jvmEcosystem,
  pythonEcosystem,
  javascriptEcosystem,
  ctestEcosystem,
];

export const RUNNERS: Record<PresetName, TestRunner> = Object.assign(
  { generic },
  ...ECOSYSTEMS.map(({ runners }) => runners),
);

export function ecosystemOf(preset: PresetName | undefined): Ecosystem | undefined {
  return ECOSYSTEMS.find(({ runners }) => preset && preset in runners);
}
