import { existsSync } from 'node:fs';
import { open, readFile, realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import which from 'which';
import { EnvironmentError } from '../model/errors.js';

/** A program on the host, with all that it needs beyond the system's libraries. Paths are real: none is a link. */
export interface HostProgram {
  /** The file to run. It lies in one of `paths`. */
  executable: string;
  /** Files and folders to provide, laid out as on the host: the program alone, or its npm packages. */
  paths: string[];
  /** Whether it is a script that needs `node` on PATH. */
  needsNode: boolean;
}

/** `bin` is a name on the daemon's PATH, or a path. */
export async function resolveProgram(bin: string): Promise<HostProgram> {
  const found = await which(bin, { nothrow: true });
  if (!found) {
    throw new EnvironmentError(`The program ${bin} was not found, or is not executable.`, {
      fix: "Install it on the daemon's PATH, or give its path as the agent's `bin` in relay.yaml.",
    });
  }
  const executable = await realpath(found);
  const owner = packageOf(executable);
  return {
    executable,
    paths: owner ? outermost([...(await withDependencies(owner, new Set()))]) : [executable],
    needsNode: /^#!.*\bnode\b/.test(await firstLine(executable)),
  };
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Leaves out repeats, and each path that lies within another. */
export function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((path) => !unique.some((other) => other !== path && isWithin(path, other)));
}

/** The installed npm package that holds a file. In pnpm's store its dependencies are links beside it. */
function packageOf(file: string): string | undefined {
  return /^(.*\/node_modules\/(?:@[^/]+\/)?[^/.][^/]*)\//.exec(file)?.[1];
}

/** npm may hoist a dependency, such as a CLI's native binary, out of the package that needs it. */
async function withDependencies(folder: string, found: Set<string>): Promise<Set<string>> {
  if (found.has(folder)) return found;
  found.add(folder);
  const manifest = join(folder, 'package.json');
  if (!existsSync(manifest)) return found;
  const { dependencies, optionalDependencies } = JSON.parse(await readFile(manifest, 'utf8'));
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
    const modules = moduleFolders(folder).find((candidate) => existsSync(join(candidate, name)));
    if (!modules) continue;
    const real = await realpath(join(modules, name));
    if (modules.includes('/.pnpm/') && real !== join(modules, name)) found.add(modules);
    await withDependencies(real, found);
  }
  return found;
}

/** Where Node looks for a package's dependencies, nearest first. */
function moduleFolders(folder: string): string[] {
  const parts = folder.split('/');
  return parts
    .map((_, index) => parts.slice(0, parts.length - index).join('/') || '/')
    .filter((ancestor) => basename(ancestor) !== 'node_modules')
    .map((ancestor) => join(ancestor, 'node_modules'));
}

async function firstLine(file: string): Promise<string> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(256), 0, 256, 0);
    return buffer.toString('latin1', 0, bytesRead).split('\n')[0] as string;
  } finally {
    await handle.close();
  }
}
