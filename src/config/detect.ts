import { join, posix } from 'node:path';
import type { PolicySection, SuiteSection } from '../model/formats.js';
import { lintSuites } from './detect-lint.js';
import { type Manifest, packageTool, readManifest } from './manifest.js';
import type { PresetName } from './presets.js';

export type Detected = Pick<PolicySection, 'preset' | 'setup' | 'build' | 'test' | 'report' | 'suites'>;

export const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|pytest\.ini|go\.(mod|work)|Cargo\.toml)$/;
const TELLING = /\.(json|toml|cfg|ini|mod|txt)$|setup\.py$|\.config\./;
const NOT_A_PROJECT = /(^|\/)(node_modules|vendor|third_party|examples?|docs?|tests?|testdata|_*fixtures?_*|\.[^/]+)\//;
const JAVASCRIPT: (PresetName | undefined)[] = ['node', 'vitest', 'jest'];
const NO_COMMAND = 'echo "Set policy.test in relay.yaml to your test command." >&2; exit 1';

/** The policy that suits a project, from the paths of its files and what its manifests say. CI is set up in `top`. */
export function detectPolicy(root: string, files: string[], top = root): Detected {
  const found = detectTests(root, files);
  const packages = [{ preset: found.preset }, ...(found.suites ?? [])] as SuiteSection[];
  const folders = packages.flatMap(({ preset, folder = '' }) => (JAVASCRIPT.includes(preset) ? folder : []));
  const lint = lintSuites({ top, root, files }, [...new Set(folders)]);
  return lint.length > 0 ? { ...found, suites: [...(found.suites ?? []), ...lint] } : found;
}

function detectTests(root: string, files: string[]): Detected {
  const names = new Map<string, Set<string>>();
  for (const file of files.filter((path) => TELLING.test(path) && !NOT_A_PROJECT.test(path))) {
    const folder = posix.dirname(file).replace(/^\.$/, '');
    names.set(folder, (names.get(folder) ?? new Set()).add(posix.basename(file)));
  }
  const presetsIn = (folder: string): PresetName[] =>
    runnersOf(join(root, folder), names.get(folder) ?? new Set(), filesBelow(files, folder));
  const [preset, ...alongside] = presetsIn('');
  const manifest = readManifest(root);
  const tool = packageTool(files);
  const isWorkspace = Boolean(manifest?.workspaces) || files.includes('pnpm-workspace.yaml');

  // A runner at the top finds the tests of its own ecosystem's packages, except Go's, which stops at another module.
  const covered = (one: PresetName): boolean =>
    [preset, ...alongside].some(
      (top) => (top === one && one !== 'go') || (JAVASCRIPT.includes(top) && JAVASCRIPT.includes(one) && !isWorkspace),
    );
  const below = [...names.keys()].sort().flatMap((folder): SuiteSection[] => {
    if (!folder || !hasTests(filesBelow(files, folder))) return [];
    const presets = presetsIn(folder);
    const own =
      presets.length === 0 && isWorkspace && !covered('node') && testScriptOf(readManifest(join(root, folder)));
    if (own) return [{ folder, preset: 'node', ...otherRunner(own, tool) }];
    return presets.flatMap((one) => (covered(one) ? [] : { folder, preset: one }));
  });
  const outermost = below.filter(
    (suite) =>
      suite.preset === 'go' ||
      !below.some((other) => other.preset === suite.preset && suite.folder?.startsWith(`${other.folder}/`)),
  );
  const others = [...alongside.map((one) => ({ preset: one })), ...outermost];
  const build = manifest?.scripts?.build ? `${tool} run build` : undefined;

  if (others.length > 0) {
    const suites = preset ? [{ preset }, ...others] : others;
    return { preset: preset ?? (isWorkspace ? 'node' : undefined), build, suites };
  }
  if (preset) return { preset, build };
  const script = testScriptOf(manifest);
  if (script) return { preset: 'node', build, ...otherRunner(script, tool) };
  if (manifest || files.some((file) => /(\.test|^test\/.*)\.[cm]?js$/.test(file))) return { preset: 'node', build };
  if (files.some((file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file))) return { preset: 'pytest' };
  return { preset: 'generic', test: files.includes('Makefile') ? 'make test' : NO_COMMAND, report: 'exit-code' };
}

function runnersOf(dir: string, names: Set<string>, files: string[]): PresetName[] {
  const has = (pattern: RegExp): boolean => [...names].some((name) => pattern.test(name));
  const python = files.filter((file) => file.endsWith('.py'));
  const javascript = has(/^package\.json$/) && javascriptRunner(readManifest(dir) ?? {}, has);
  // Beside another ecosystem's runner, a pyproject.toml with no Python may only configure tools.
  const isPython =
    (has(/^(pyproject\.toml|setup\.py|pytest\.ini)$/) && (python.length > 0 || !javascript)) ||
    (has(/^(requirements.*\.txt|setup\.cfg)$/) && hasTests(python));
  const found: (PresetName | false | undefined)[] = [
    has(/^Cargo\.toml$/) && 'cargo',
    has(/^go\.mod$/) && 'go',
    isPython && 'pytest',
    javascript,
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

function testScriptOf(manifest: Manifest | undefined): string | undefined {
  const script = manifest?.scripts?.test;
  return script?.includes('no test specified') ? undefined : script;
}

function filesBelow(files: string[], folder: string): string[] {
  const prefix = folder && `${folder}/`;
  return files.flatMap((file) => (file.startsWith(prefix) ? file.slice(prefix.length) : []));
}

function hasTests(files: string[]): boolean {
  return files.some((file) => /test|\.spec\.|\.rs$/.test(file));
}
