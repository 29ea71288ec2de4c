import { posix } from 'node:path';
import type { PolicySection, SuiteSection } from '../model/formats.js';
import { escapeGlob, matcher } from '../model/globs.js';
import { shellQuote } from '../model/text.js';
import { ECOSYSTEMS } from '../runners/index.js';
import type { Folder } from '../runners/project/folder.js';
import type { Detection, Ecosystem } from '../runners/runner.js';
import { loadPreset } from './presets.js';

export type Detected = Pick<
  PolicySection,
  'preset' | 'install' | 'build' | 'runner' | 'test' | 'report' | 'suites' | 'tests' | 'locked'
>;

interface Found extends Detection {
  ecosystem?: Ecosystem;
  folder: Folder;
}

const NOT_A_PROJECT =
  /(^|\/)(node_modules|vendor|third_party|examples?|samples?|docs?|tests?|testdata|fuzz|bench(es|marks?)?|_*fixtures?_*|[._][^/]+)\//;
const NO_COMMAND = 'echo "Set policy.test in relay.yaml to your test command." >&2; exit 127';

export function isManifest(name: string): boolean {
  return ECOSYSTEMS.some(({ manifest }) => manifest.test(name));
}

/** The policy that suits a project, from what its files say. */
export function detectPolicy(project: Folder): Detected {
  const detected = detectAll(project);
  const found = detected.some(hasTests) ? detected : [{ ...fallbackFor(project), folder: project }];
  const all = found.flatMap(({ suites, folder }) =>
    suites.map((suite) => ({ ...(folder.path && { folder: folder.path }), ...suite })),
  );
  const tests = all.filter(({ lint }) => !lint);
  // The linters at the top are taken to cover the packages below.
  const lintsAtTop = all.some(({ lint, folder }) => lint && !folder);
  const linters = all.filter(({ lint, folder }) => lint && !(folder && lintsAtTop));
  const [first] = tests as [SuiteSection];
  const top = first.folder ? found.find(({ workspace }) => workspace)?.workspace : { preset: first.preset };
  const layout =
    tests.length === 1 && !first.folder ? { ...first, suites: linters } : { ...top, suites: [...tests, ...linters] };
  const section = {
    ...layout,
    build: buildOf(found),
    tests: globsOf(found, 'tests'),
    locked: globsOf(found, 'locked'),
  };
  // Keys with no value, and empty lists, are left out.
  return JSON.parse(JSON.stringify(section, (_, value) => (value?.length === 0 ? undefined : value)));
}

/** From the top down, leaving out the packages whose tests a runner above them finds. */
function detectAll(project: Folder): Found[] {
  const manifests = project.files.filter((file) => isManifest(posix.basename(file)) && !NOT_A_PROJECT.test(file));
  const paths = new Set(['', ...manifests.map((file) => posix.dirname(file).replace(/^\.$/, '')).sort()]);
  const found: Found[] = [];
  for (const folder of [...paths].map(project.below)) {
    if (folder.path && !folder.files.some((file) => /test|spec|\.rs$/i.test(file))) continue;
    for (const ecosystem of ECOSYSTEMS) {
      const isCovered = found.some(
        (outer) =>
          outer.ecosystem === ecosystem &&
          hasTests(outer) &&
          (!outer.folder.path || folder.path.startsWith(`${outer.folder.path}/`)) &&
          (ecosystem.covers?.(outer.folder, folder) ?? true),
      );
      const detection = isCovered ? undefined : ecosystem.detect(folder);
      if (detection) found.push({ ...detection, ecosystem, folder });
    }
  }
  return found;
}

function hasTests({ suites }: Detection): boolean {
  return suites.some(({ lint }) => !lint);
}

function fallbackFor(project: Folder): Detection {
  const test = project.has('Makefile') ? 'make test' : NO_COMMAND;
  const guessed = ECOSYSTEMS.flatMap(({ fallback }) => fallback?.(project) ?? []);
  return guessed.at(-1) ?? { suites: [{ preset: 'generic', test, report: 'exit-code' }] };
}

/** A build at the top is taken to build the packages below. */
function buildOf(found: Found[]): string {
  const builds = found.filter(({ build }) => build);
  const atTop = builds.filter(({ folder }) => !folder.path);
  return (atTop.length > 0 ? atTop : builds)
    .map(({ build, folder }) => inFolder(folder.path, build as string))
    .join(' && ');
}

export function inFolder(folder: string | undefined, command: string): string {
  return folder ? `(cd ${shellQuote(`./${folder}`)} && ${command})` : command;
}

/** The globs that add a file to what the presets name. */
function globsOf(found: Found[], key: 'tests' | 'locked'): string[] {
  return found.flatMap(({ folder, suites, [key]: globs = [] }) => {
    const presets = suites.flatMap(({ preset }) => (preset ? loadPreset(preset) : []));
    const isCovered = matcher(presets.flatMap((preset) => [...preset.tests, ...preset[key]]));
    const uncovered = globs.length > 0 ? folder.files.filter((file) => !isCovered(file)) : [];
    const adding = [...new Set(globs)].filter((glob) => uncovered.some(matcher([glob])));
    return adding.map((glob) => (folder.path ? `${escapeGlob(folder.path)}/${glob}` : glob));
  });
}
