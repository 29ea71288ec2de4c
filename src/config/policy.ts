import { statSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import type { Policy, PolicySection, Suite, SuiteSection } from '../model/formats.js';
import { escapeGlob } from '../model/globs.js';
import { shellQuote } from '../model/text.js';
import { loadPreset, type Preset } from './presets.js';
import type { Place } from './typed/read.js';
import { readCommand, readDuration, readGlobs, readPath } from './typed/values.js';

/** Evidence is judged by the rules that its policy names. Raise this whenever the same runs come to be judged differently. */
const GRADING_RULES = 4;

type GlobList = 'setup_inputs' | 'build_outputs' | 'tests' | 'locked' | 'high_risk' | 'generated';

/** A preset, and the folder that it describes. */
interface Applied {
  preset: Preset;
  folder: string;
  install?: string;
}

/** Fills in presets and defaults. The project is `folder` within the working tree `repo`. */
export function applyPolicy(section: PolicySection, place: Place, repo: string, folder: string): Policy {
  const top = section.preset && loadPreset(section.preset);
  const topInstall = installOf(section, place, top);
  const applied: Applied[] = top ? [{ preset: top, folder: '', install: topInstall }] : [];
  const listed = (section.suites ?? []).map((written, index) => {
    const here = place.at('suites', index);
    const own = written.preset && loadPreset(written.preset);
    const suite = applySuite(written, here, own ?? (written.test || written.command ? undefined : top));
    const install = installOf(written, here, own);
    if (own) applied.push({ preset: own, folder: suite.folder, install });
    return suite;
  });
  // Adding a lint suite must not turn the preset's tests off.
  const runsAtTop =
    section.test || section.runner || listed.every(({ lint }) => lint) || (top?.test && listed.every(isJudgedByExit));
  const { test, runner, report, reports } = section;
  const suites = runsAtTop
    ? [applySuite({ name: 'tests', test, runner, report, reports }, place, top), ...listed]
    : listed;

  const globs = (key: GlobList): string[] =>
    readGlobs(section[key] ?? [], place.at(key)).map((glob) =>
      isFolder(join(repo, folder, glob)) ? `${glob}/**` : glob,
    );
  const extended = (key: 'setup_inputs' | 'build_outputs' | 'tests' | 'locked'): string[] => [
    ...new Set([...applied.flatMap((one) => one.preset[key].map((glob) => within(one.folder, glob))), ...globs(key)]),
  ];
  const orGeneric = (key: 'setup_inputs' | 'tests'): string[] =>
    applied.length > 0 || section[key] ? extended(key) : loadPreset('generic')[key];
  const setup = unlessNone(readCommand(section.setup, place.at('setup')) ?? combinedSetup(applied));
  const onlyFillsCaches = setup && !section.setup && applied.every(({ preset }) => preset.setup_derives === false);
  const build = unlessNone(readCommand(section.build, place.at('build')));
  const mutationTime = unlessNone(section.mutation_time ?? '1m');
  return {
    rules: GRADING_RULES,
    folder,
    ...(setup && { setup }),
    setup_inputs: setup ? orGeneric('setup_inputs') : [],
    ...(onlyFillsCaches && { setup_derives: false }),
    ...(build && { build, build_outputs: extended('build_outputs') }),
    allow_hosts: (section.allow_hosts ?? []).map((host, index) => readHost(host, place.at('allow_hosts', index))),
    // Linters go last, so that what they rewrite reaches no test.
    suites: withDistinctNames([...suites.filter(({ lint }) => !lint), ...suites.filter(({ lint }) => lint)]),
    tests: orGeneric('tests'),
    locked: extended('locked'),
    known_failing: section.known_failing ?? [],
    flaky: section.flaky ?? [],
    flaky_reruns: section.flaky_reruns ?? 2,
    proof: section.proof ?? 'required',
    control: section.control ?? 'required',
    mutation_ms: mutationTime ? readDuration(mutationTime, place.at('mutation_time')) : 0,
    high_risk: globs('high_risk'),
    generated: globs('generated'),
    services: (section.services ?? []).map((service, index) => ({ name: `service-${index + 1}`, ...service })),
  };
}

function applySuite(written: SuiteSection, place: Place, preset: Preset | undefined): Suite {
  if (written.test && written.command) throw place.at('command').problem('is another name for test. Give one of them.');
  const own = readCommand(written.test ?? written.command, place.at('test'));
  const runner = readCommand(written.runner, place.at('runner'))?.trim();
  if (runner && !own && !preset?.test)
    throw place.at('runner').problem('needs a preset that names a runner. Give one, or use `test`.');
  const test = own ?? preset?.test?.(runner);
  if (!test) throw place.at('test').problem('is missing. Give a test command, or a preset that has one.');
  const folder = readPath(written.folder ?? '', place.at('folder'));
  const reports = readGlobs(written.reports ?? (own ? [] : (preset?.reports ?? [])), place.at('reports'));
  const writesReport = preset?.test || reports.length > 0 || test.includes('RELAY_REPORT');
  const usual = preset?.report === 'tap' ? 'tap' : writesReport ? 'junit' : 'exit-code';
  const isBare = written.lint || written.report === 'exit-code';
  const reading =
    own || !preset?.report
      ? { report: written.report ?? usual }
      : { report: preset.report, reader: `${preset.name}@${preset.readers.length}` };
  return {
    name: written.name ?? (folder || written.preset || 'suite'),
    folder,
    test,
    ...(isBare ? { report: 'exit-code' } : reading),
    reports,
    ...(written.lint && { lint: true }),
  };
}

function installOf(
  written: SuiteSection | PolicySection,
  place: Place,
  preset: Preset | undefined,
): string | undefined {
  if (written.install && !preset?.setup)
    throw place.at('install').problem('needs a preset that installs. Give one, or use `policy.setup`.');
  return readCommand(written.install, place.at('install'));
}

function withDistinctNames(suites: Suite[]): Suite[] {
  const taken = new Set<string>();
  return suites.map((suite) => {
    let { name } = suite;
    for (let count = 2; taken.has(name); count++) name = `${suite.name}-${count}`;
    taken.add(name);
    return { ...suite, name };
  });
}

/** Each kind of setup runs once in a folder. A workspace's packages share the install at its top, unless they name their own. */
function combinedSetup(applied: Applied[]): string | undefined {
  const needed = applied.flatMap(({ preset: { setup }, folder }, index) => {
    const alike = applied.filter((one) => one.preset.setup === setup);
    const here = alike.filter((one) => one.folder === folder);
    const install = here.find((one) => one.install)?.install;
    const isShared = folder !== '' && !install && alike.some((one) => one.folder === '');
    return setup && here[0] === applied[index] && !isShared ? [{ folder, script: setup(install) }] : [];
  });
  if (needed.length === 1 && needed[0]?.folder === '') return needed[0].script;
  return needed
    .map(({ script, folder }) => `(\ncd ${shellQuote(`./${folder}`)} || exit\n${script}\n) || exit`)
    .join('\n');
}

/** A pasted address stands for its host. */
function readHost(text: string, place: Place): string {
  const host = text.includes('://') && URL.canParse(text) ? new URL(text).host : text.trim().replace(/\/$/, '');
  if (!/^[\w*.:[\]-]+$/.test(host) && !isRange(host))
    throw place.problem('must be one host or range, such as example.com, example.com:8443 or 10.1.0.0/16.');
  return host.toLowerCase();
}

/** A CIDR range. With a port, one of IPv6 stands in brackets: `[fd00::/8]:443`. */
function isRange(entry: string): boolean {
  const range = /^(?:\[(.*)\]|([^:]*))(?::\d+)?$/.exec(entry)?.slice(1).join('') ?? entry;
  const [, address = '', bits] = /^([\da-f.:]+)\/(\d+)$/i.exec(range) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

function isJudgedByExit({ report }: Suite): boolean {
  return report === 'exit-code';
}

function unlessNone(command: string | undefined): string | undefined {
  return command?.trim().toLowerCase() === 'none' ? undefined : command;
}

function within(folder: string, glob: string): string {
  return folder ? `${escapeGlob(folder)}/${glob}` : glob;
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
