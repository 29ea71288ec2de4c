import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../host/package.js';
import { EnvironmentError } from '../../model/errors.js';
import { INSIDE } from '../sandbox.js';
import { type Provision, TOOLS } from './provision.js';
import type { Settings } from './supervisor/protocol.js';

export const RUNTIME = `${TOOLS}/runtime`;

/**
 * Node is started through a dynamic loader that may be executed but not read. The kernel then keeps the commands, which
 * share the supervisor's UID, from tracing it or opening its descriptors.
 */
export const LOADER = { path: `${RUNTIME}/loader`, mode: 0o111 };

export function nodeCommand(...args: string[]): string[] {
  return [LOADER.path, '--library-path', `${RUNTIME}/lib`, `${RUNTIME}/node`, '--v8-pool-size=1', ...args];
}

export function supervisorCommand(settings: Omit<Settings, 'inside'>): string[] {
  return nodeCommand(`${RUNTIME}/main.js`, JSON.stringify({ inside: INSIDE, ...settings }));
}

export async function supervisorFiles(): Promise<Provision[]> {
  const dir = packagePath('dist/sandbox/container/supervisor');
  const names = (await readdir(dir)).filter((name) => name.endsWith('.js'));
  const modules = names.map(async (name) => ({ path: `${RUNTIME}/${name}`, content: await readFile(join(dir, name)) }));
  return [{ path: `${RUNTIME}/package.json`, content: '{"type":"module"}' }, ...(await Promise.all(modules))];
}

/** Relay's own Node with all its libraries, so that it runs in any image. */
export async function hostNode(): Promise<Provision[]> {
  const trace = await execa(process.execPath, ['--version'], { env: { LD_TRACE_LOADED_OBJECTS: '1' } });
  const loader = /^\s*(\/.*) \(0x/m.exec(trace.stdout)?.[1];
  if (!loader) {
    throw new EnvironmentError(`Relay cannot take ${process.execPath} into a container: it is not linked to glibc.`, {
      fix: 'Run Relay on a glibc build of Node.',
    });
  }
  const libraries = [...trace.stdout.matchAll(/^\s*(\S+) => (\/.*) \(0x/gm)].map(([, name = '', source = '']) => ({
    path: `${RUNTIME}/lib/${basename(name)}`,
    source,
  }));
  return [
    { ...LOADER, content: await readFile(loader) },
    { path: `${RUNTIME}/node`, source: process.execPath },
    ...libraries,
  ];
}
