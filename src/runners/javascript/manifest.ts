import type { Folder } from '../project/folder.js';

export interface Manifest {
  name?: string;
  scripts: Record<string, string>;
  /** Of every kind. */
  dependencies: Record<string, string>;
  workspaces?: unknown;
  packageManager?: string;
  engines?: { node?: string };
  volta?: { node?: string };
  main?: unknown;
  exports?: unknown;
  jest?: unknown;
  mocha?: unknown;
  ava?: unknown;
}

/** A package.json that is absent or broken says nothing; installing it will name the fault. */
export function manifestOf(folder: Folder): Manifest {
  try {
    const { scripts, dependencies, devDependencies, ...rest } = JSON.parse(folder.read('package.json'));
    const texts = Object.entries(scripts ?? {}).filter(([, script]) => typeof script === 'string');
    return { ...rest, scripts: Object.fromEntries(texts), dependencies: { ...dependencies, ...devDependencies } };
  } catch {
    return { scripts: {}, dependencies: {} };
  }
}

export function isWorkspace(folder: Folder): boolean {
  return Boolean(manifestOf(folder).workspaces) || folder.has('pnpm-workspace.yaml');
}

/** As the setup script chooses it. */
export function packageManagerOf(folder: Folder): string {
  const named = /^(pnpm|yarn|npm)@/.exec(String(manifestOf(folder).packageManager))?.[1];
  const locked = folder.has('pnpm-lock.yaml') ? 'pnpm' : folder.has('yarn.lock') && 'yarn';
  return (
    named ??
    (locked || (folder.has('pnpm-workspace.yaml') ? 'pnpm' : folder.project ? packageManagerOf(folder.project) : 'npm'))
  );
}
