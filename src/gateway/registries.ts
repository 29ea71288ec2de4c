import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse as parseToml } from 'smol-toml';
import { destinationOf, entryFor } from './allow-list.js';
import { gradleDefaults, mavenDefaults } from './jvm-defaults.js';
import { cargoHome, readCargo } from './settings/cargo.js';
import { readGo } from './settings/go.js';
import { readMaven } from './settings/maven.js';
import { readNpm } from './settings/npm.js';
import { readPip, readUv, uvIndexes } from './settings/python.js';
import { readParsed, Settings, webAddress } from './settings/settings.js';

const PIP_DEFAULTS = 'from pip._internal.models.index import PyPI as i; print(i.simple_url, i.file_storage_domain)';

/** Each notes the registries that the owner and the project set, and asks the package manager for its default. */
const ECOSYSTEMS: { marks: string[]; add(settings: Settings, folder: string): Promise<void> | void }[] = [
  { marks: ['package.json'], add: addNode },
  { marks: ['pyproject.toml', 'requirements.txt', 'setup.py', 'setup.cfg', 'uv.lock'], add: addPython },
  { marks: ['Cargo.toml'], add: addRust },
  { marks: ['go.mod'], add: addGo },
  { marks: ['pom.xml'], add: addMaven },
  { marks: ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'], add: addGradle },
];

/** The `allow_hosts` entries that installing the dependencies of the project in `folder` needs. */
export async function ownerRegistryHosts(folder: string): Promise<string[]> {
  const found = await Promise.all(
    ECOSYSTEMS.filter(({ marks }) => marks.some((mark) => existsSync(join(folder, mark)))).map(async ({ add }) => {
      const settings = new Settings();
      await add(settings, folder);
      return settings.registries;
    }),
  );
  return [...new Set(found.flat().map((url) => entryFor(destinationOf(url))))];
}

async function addNode(settings: Settings): Promise<void> {
  readNpm(settings);
  addAll(settings, await ask('npm', 'config', 'get', 'registry'));
}

async function addPython(settings: Settings, folder: string): Promise<void> {
  readPip(settings);
  readUv(settings);
  const project = readParsed<{ tool: { uv?: object } }>(join(folder, 'pyproject.toml'), parseToml).tool?.uv ?? {};
  for (const config of [project, readParsed(join(folder, 'uv.toml'), parseToml)]) {
    for (const { url } of uvIndexes(config as object)) settings.addRegistry(url);
  }
  if (!settings.env.PIP_INDEX_URL) addAll(settings, await ask('python3', '-c', PIP_DEFAULTS));
}

/** Cargo cannot be asked, but it names each index that it has used, and that index names where its crates lie. */
function addRust(settings: Settings, folder: string): void {
  readCargo(settings);
  readCargo(settings, join(folder, '.cargo'));
  const indexes = join(cargoHome(), 'registry/index');
  for (const name of existsSync(indexes) ? readdirSync(indexes) : []) {
    const { dl } = readParsed<{ dl: string }>(join(indexes, name, 'config.json'), JSON.parse);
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
  const { failed, stdout } = await execa(program, args, { cwd: '/', reject: false, stdin: 'ignore', timeout: 60_000 });
  return failed ? [] : stdout.split(/\s+/);
}
