import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Holds the homes that `init` places itself, the list of all homes, and the limits that they share. */
export function stateDir(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'relay');
}

/** A link for each home, named by its id. */
function listDir(): string {
  return join(stateDir(), 'homes');
}

/** A copy of a home has the same id, and is not listed while the original exists. */
export function registerHome({ id, dir }: { id: string; dir: string }): void {
  const link = join(listDir(), id);
  if (!/^[\w-]+$/.test(id) || existsSync(join(link, 'home.json'))) return;
  try {
    mkdirSync(listDir(), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(dir, link);
  } catch {
    // An account whose own folder cannot be written still has its one home.
  }
}

export function isRegistered({ id, dir }: { id: string; dir: string }): boolean {
  const link = join(listDir(), id);
  return existsSync(link) && realpathSync(link) === dir;
}

/** One that is gone is passed over, and comes back with its disk. */
export function registeredDirs(): string[] {
  const links = existsSync(listDir()) ? readdirSync(listDir()).map((id) => join(listDir(), id)) : [];
  return [
    ...new Set(links.filter((link) => existsSync(join(link, 'home.json'))).map((link) => realpathSync(link))),
  ].sort();
}
