import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { PolicySection, SuiteSection } from '../model/formats.js';
import type { PresetName } from './presets.js';

export type Detected = Pick<PolicySection, 'preset' | 'setup' | 'build' | 'test' | 'report' | 'suites'>;

interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  workspaces?: unknown;
}

export const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|pytest\.ini|go\.(mod|work)|Cargo\.toml)$/;
const TELLING = /\.(json|toml|cfg|ini|mod|txt)$|setup\.py$|\.config\./;
const NOT_A_PROJECT = /(^|\/)(node_modules|vendor|third_party|examples?|docs?|tests?|testdata|_*fixtures?_*|\.[^/]+)\//;
const JAVASCRIPT: (PresetName | undefined)[] = ['node', 'vitest', 'jest'];
const NO_COMMAND = 'echo "Set policy.test in relay.yaml to your test command." >&2; exit 1';

/** The policy that suits a project, from the paths of its files and what its manifests say. */
export function detectPolicy(root: string, files: string[]): Detected {
  const names = new Map<string, Set<string>>();
  for (const file of files.filter((path) => TELLING.test(path) && !NOT_A_PROJECT.test(path))) {
    const folder = posix.dirname(file).replace(/^\.$/, '');
    names.set(folder, (names.get(folder) ?? new Set()).add(posix.basename(file)));
  }
  const presetsIn = (folder: string): PresetName[] =>
    runnersOf(join(root, folder), names.get(folder) ?? new Set(), hasTests(files, folder));
  const [preset, ...alongside] = presetsIn('');
  const manifest = readManifest(root);
  const isWorkspace = Boolean(manifest?.workspaces) || files.includes('pnpm-workspace.yaml');

  // A runner at the top finds the tests of its own ecosystem's packages, except Go's, which stops at another module.
  const covered = (one: PresetName): boolean =>
    [preset, ...alongside].some(
      (top) => (top === one && one !== 'go') || (JAVASCRIPT.includes(top) && JAVASCRIPT.includes(one) && !isWorkspace),
    );
  const below = [...names.keys()].sort().flatMap((folder): SuiteSection[] => {
    if (!folder || !hasTests(files, folder)) return [];
    return presetsIn(folder).flatMap((one) => (covered(one) ? [] : { folder, preset: one }));
  });
  const outermost = below.filter(
    (suite) =>
      suite.preset === 'go' ||
      !below.some((other) => other.preset === suite.preset && suite.folder?.startsWith(`${other.folder}/`)),
  );
  const others = [...alongside.map((one) => ({ preset: one })), ...outermost];
  const tool = files.includes('pnpm-lock.yaml') ? 'pnpm' : files.includes('yarn.lock') ? 'yarn' : 'npm';
  const build = manifest?.scripts?.build ? `${tool} run build` : undefined;

  if (others.length > 0) {
    const suites = preset ? [{ preset }, ...others] : others;
    return { preset: preset ?? (isWorkspace ? 'node' : undefined), build, suites };
  }
  if (preset) return { preset, build };
  const script = manifest?.scripts?.test;
  if (script && !script.includes('no test specified')) return { preset: 'node', build, ...otherRunner(script, tool) };
  if (manifest || files.some((file) => /(\.test|^test\/.*)\.[cm]?js$/.test(file))) return { preset: 'node', build };
  if (files.some((file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file))) return { preset: 'pytest' };
  return { preset: 'generic', test: files.includes('Makefile') ? 'make test' : NO_COMMAND, report: 'exit-code' };
}

function runnersOf(dir: string, names: Set<string>, tested: boolean): PresetName[] {
  const has = (pattern: RegExp): boolean => [...names].some((name) => pattern.test(name));
  const found: (PresetName | false | undefined)[] = [
    has(/^Cargo\.toml$/) && 'cargo',
    has(/^go\.mod$/) && 'go',
    (has(/^(pyproject\.toml|setup\.py|pytest\.ini)$/) || (tested && has(/^(requirements.*\.txt|setup\.cfg)$/))) &&
      'pytest',
    has(/^package\.json$/) && javascriptRunner(readManifest(dir) ?? {}, has),
  ];
  return found.filter((one): one is PresetName => Boolean(one));
}

/** The test script knows best; a dependency may be left over from a move. */
function javascriptRunner(manifest: Manifest, has: (pattern: RegExp) => boolean): PresetName | undefined {
  const script = manifest.scripts?.test ?? '';
  const runners = ['vitest', 'jest'] as const;
  const named = runners.find((name) => new RegExp(`\\b${name}\\b`).test(script));
  if (named) return named;
  if (/\bnode\b.* --test\b/.test(script)) return 'node';
  // The top of a workspace that only calls its packages' scripts has no runner of its own.
  if (/--workspaces|\s-(r|ws)\b|--recursive|\b(turbo|lerna|nx)\b/.test(script)) return undefined;
  const installed = { ...manifest.dependencies, ...manifest.devDependencies };
  return runners.find((name) => name in installed || has(new RegExp(`^${name}\\.config\\.`)));
}

function otherRunner(script: string, tool: string): Pick<Detected, 'test' | 'report'> {
  if (!/^tape\b[^&|;]*$/.test(script)) return { test: `${tool} test`, report: 'exit-code' };
  return {
    test: `${tool} run --silent test >"$RELAY_REPORT"; status=$?; cat "$RELAY_REPORT"; exit $status`,
    report: 'tap',
  };
}

function hasTests(files: string[], folder: string): boolean {
  const prefix = folder && `${folder}/`;
  return files.some((file) => file.startsWith(prefix) && /test|\.spec\.|\.rs$/.test(file.slice(prefix.length)));
}

function readManifest(dir: string): Manifest | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(join(dir, 'package.json'))));
  } catch {
    return undefined;
  }
}
