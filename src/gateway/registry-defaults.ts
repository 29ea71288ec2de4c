import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

/** Maven names its repository, or the owner's mirror of it, when it is offline and lacks a plugin. */
export function mavenDefaults(): Promise<string[]> {
  const args = ['--batch-mode', '--offline', '-Dmaven.repo.local=repository', 'relay:absent:0:goal'];
  return addressesFrom('mvn', args, {}, /Cannot access \S+ \((https?:[^\s)]+)\)/g);
}

/** Gradle has no default, but nearly every build names these two. Without Gradle, Maven knows the first. */
export async function gradleDefaults(): Promise<string[]> {
  const script =
    'pluginManagement.repositories.with { [mavenCentral(), gradlePluginPortal()].each { println "at $it.url" } }';
  const args = ['--offline', '--no-daemon', '--quiet', '--gradle-user-home=home', 'help'];
  const found = await addressesFrom('gradle', args, { 'settings.gradle': script }, /^at (https?:\S+)/gm);
  return found.length > 0 ? found : mavenDefaults();
}

/** Has cargo look for a crate, so that it notes its index. Nothing is downloaded but the index's settings. */
export async function useCargoIndex(): Promise<void> {
  const manifest = '[package]\nname = "a"\n[lib]\npath = "a.rs"\n[workspace]\n[dependencies]\nlibc = "=0.0.0"';
  const args = ['generate-lockfile', '--config=net.retry=0', '--config=http.timeout=10'];
  await addressesFrom('cargo', args, { 'Cargo.toml': manifest }, /^$/g);
}

/** In a folder of its own, so that none of the project's code runs on the host and nothing is left behind. */
async function addressesFrom(
  program: string,
  args: string[],
  files: Record<string, string>,
  pattern: RegExp,
): Promise<string[]> {
  const cwd = await mkdtemp(join(tmpdir(), 'relay-'));
  try {
    for (const [name, text] of Object.entries(files)) await writeFile(join(cwd, name), text);
    // Maven would otherwise load a .mvn folder that anyone had left in a folder above.
    await mkdir(join(cwd, '.mvn'));
    const { stdout = '' } = await execa(program, args, { cwd, reject: false, stdin: 'ignore', timeout: 60_000 });
    return [...stdout.matchAll(pattern)].map(([, address]) => address as string);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
