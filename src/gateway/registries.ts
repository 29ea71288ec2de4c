import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { destinationOf, entryFor } from './allow-list.js';
import { gradleDefaults, mavenDefaults, useCargoIndex } from './registry-defaults.js';
import { cargoHome, readCargo } from './settings/cargo.js';
import { readGo } from './settings/go.js';
import { readMaven } from './settings/maven.js';
import { ownerVariables, readNpm } from './settings/npm.js';
import { readPip, readUv } from './settings/python.js';
import { readParsed, Settings, webAddress } from './settings/settings.js';

/** Debian's Python has no pip, but only the wheel from which a new venv gets it. */
const PIP_DEFAULTS = `import glob, sys, sysconfig
for folder in sysconfig.get_config_var("WHEEL_PKG_DIR"), sysconfig.get_path("stdlib") + "/ensurepip/_bundled":
    sys.path += glob.glob(f"{folder}/pip-*.whl") if folder else []
from pip._internal.models.index import PyPI
print(PyPI.simple_url, PyPI.file_storage_domain)`;

/** Each notes the registries that the owner has set, and asks the package manager for its default. */
const ECOSYSTEMS: { marks: string[]; add(settings: Settings): Promise<void> }[] = [
  { marks: ['package.json'], add: addNode },
  {
    marks: ['pyproject.toml', 'requirements.txt', 'setup.py', 'setup.cfg', 'uv.lock', 'Pipfile', 'requirements'],
    add: addPython,
  },
  { marks: ['Cargo.toml'], add: addRust },
  { marks: ['go.mod'], add: addGo },
  { marks: ['pom.xml'], add: addMaven },
  { marks: ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'], add: addGradle },
];

/** The owner's registries for the kinds of project in `folder`, as `allow_hosts` entries. The project's own need consent. */
export async function ownerRegistryHosts(folder: string): Promise<string[]> {
  const found = await Promise.all(
    ECOSYSTEMS.filter(({ marks }) => marks.some((mark) => existsSync(join(folder, mark)))).map(async ({ add }) => {
      const settings = new Settings();
      await add(settings);
      return settings.registries;
    }),
  );
  return [...new Set(found.flat().map((url) => entryFor(destinationOf(url))))];
}

async function addNode(settings: Settings): Promise<void> {
  readNpm(settings);
  addAll(settings, await ask('npm', 'config', 'get', 'registry'));
}

async function addPython(settings: Settings): Promise<void> {
  readPip(settings);
  readUv(settings);
  if (!settings.env.PIP_INDEX_URL) addAll(settings, await ask('python3', '-c', PIP_DEFAULTS));
}

/** Cargo cannot be asked, but it names each index that it has used, and that index names where its crates lie. */
async function addRust(settings: Settings): Promise<void> {
  readCargo(settings);
  const indexes = join(cargoHome(), 'registry/index');
  const used = (): { name: string; dl?: string }[] =>
    (existsSync(indexes) ? readdirSync(indexes) : []).map((name) => ({
      name,
      dl: readParsed<{ dl: string }>(join(indexes, name, 'config.json'), JSON.parse).dl,
    }));
  if (!used().some(({ dl }) => dl)) await useCargoIndex();
  for (const { name, dl } of used()) {
    const host = name.replace(/-[0-9a-f]+$/, '');
    // The folder's name has no port, so a registry that is set with one is left as it was set.
    if (dl) addAll(settings, settings.registries.some(({ hostname }) => hostname === host) ? [dl] : [host, dl]);
  }
}

async function addGo(settings: Settings): Promise<void> {
  readGo(settings);
  const words = await ask('go', 'env', 'GOPROXY', 'GOSUMDB');
  addAll(
    settings,
    words.flatMap((word) => word.split(/[,|]/)).map((word) => (webAddress(word) ? word : word.replace(/\+.*/, ''))),
  );
}

async function addMaven(settings: Settings): Promise<void> {
  readMaven(settings);
  addAll(settings, await mavenDefaults());
}

async function addGradle(settings: Settings): Promise<void> {
  addAll(settings, await gradleDefaults());
}

/** Takes addresses and bare host names, and passes over words such as `direct`. */
function addAll(settings: Settings, words: string[]): void {
  for (const word of words) settings.addRegistry(/^[\w-]+(\.[\w-]+)+$/.test(word) ? `https://${word}` : word);
}

/** Outside the project, so that none of its code or settings is loaded on the host. */
async function ask(program: string, ...args: string[]): Promise<string[]> {
  const { failed, stdout } = await execa(program, args, {
    cwd: '/',
    env: ownerVariables(),
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
    timeout: 60_000,
  });
  return failed ? [] : stdout.split(/\s+/);
}
