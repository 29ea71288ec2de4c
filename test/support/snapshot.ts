import { execFileSync } from 'node:child_process';
import { RootHelper } from '../../src/sandbox/bwrap/root-helper.js';
import type { Owner } from './owner.js';
import { tempDir } from './temp.js';

/** Gives a function that puts the home and the repository back as they are now. */
export function snapshot(owner: Owner) {
  const [unshare, ...asRoot] = new RootHelper().prefix;
  const sh = (script: string) => execFileSync(unshare, [...asRoot, 'sh', '-ec', script]);
  const copy = tempDir();
  sh(`cp -a ${owner.home} ${copy}/home; cp -a ${owner.repo.dir} ${copy}/repo`);
  return () =>
    sh(
      `rm -rf ${owner.home} ${owner.repo.dir}; cp -a ${copy}/home ${owner.home}; cp -a ${copy}/repo ${owner.repo.dir}`,
    );
}
