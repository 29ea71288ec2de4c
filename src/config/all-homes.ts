import { basename, join } from 'node:path';
import { explain, InputError } from '../model/errors.js';
import { findHome, type Home, locateHome, openHome } from './home.js';
import { loadConfig } from './load.js';
import { registeredDirs } from './registry.js';

export interface NamedHome extends Home {
  /** Its project's folder, with a number where two have the same. */
  name: string;
  /** It is the one that a command without `--all` would use. */
  current: boolean;
}

/** Every registered home, and the current one. `onBroken` is told why one cannot be opened, which stops no other. */
export async function allHomes(flag: string | undefined, onBroken: (reason: string) => void): Promise<NamedHome[]> {
  const current = locateHome(flag) && findHome(flag).dir;
  const homes: NamedHome[] = [];
  for (const dir of new Set([...registeredDirs(), ...(current ? [current] : [])])) {
    let home: Home;
    try {
      home = openHome(dir);
    } catch (error) {
      onBroken(explain(error));
      continue;
    }
    const project = await loadConfig(home).then(
      ({ repo, policy }) => join(repo, policy.folder),
      () => dir,
    );
    let name = basename(project);
    for (let number = 2; homes.some((one) => one.name === name); number += 1) name = `${basename(project)}-${number}`;
    homes.push({ ...home, name, current: dir === current });
  }
  if (homes.length > 0) return homes;
  throw new InputError('No Relay home is registered.', {
    fix: 'Run `relay init` in each repository, or `relay status` in one that has a home.',
  });
}
