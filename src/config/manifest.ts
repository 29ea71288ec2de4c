import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  workspaces?: unknown;
}

export function readManifest(dir: string): Manifest | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(join(dir, 'package.json'))));
  } catch {
    return undefined;
  }
}

/** The lockfile in `folder` chooses it. */
export function packageTool(files: string[], folder = ''): string {
  const has = (name: string): boolean => files.includes(join(folder, name));
  return has('pnpm-lock.yaml') ? 'pnpm' : has('yarn.lock') ? 'yarn' : folder ? packageTool(files) : 'npm';
}
