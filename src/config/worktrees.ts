import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';

/** The `.relay` that another worktree of `top`'s repository has at or above the place of `folder`. */
export function linkInOtherWorktree(top: string, folder: string): string | undefined {
  const others = worktreesOf(top).filter((other) => other !== top);
  for (let below = relative(top, folder); ; below = dirname(below)) {
    const link = others.map((other) => join(other, below, '.relay')).find((path) => existsSync(path));
    if (link || below === '.' || below === '') return link;
  }
}

/** Read from git's own files (gitrepository-layout), since every command looks for its home before it runs git. */
function worktreesOf(top: string): string[] {
  const pointedTo = (file: string): string | undefined => {
    try {
      return resolve(dirname(file), readFileSync(file, 'utf8').replace(/^gitdir: |\r?\n$/g, ''));
    } catch {
      return undefined;
    }
  };
  const own = pointedTo(join(top, '.git')) ?? join(top, '.git');
  const common = pointedTo(join(own, 'commondir')) ?? own;
  const linked = existsSync(join(common, 'worktrees')) ? readdirSync(join(common, 'worktrees')) : [];
  return [common, ...linked.map((name) => pointedTo(join(common, 'worktrees', name, 'gitdir')))].flatMap((path) =>
    path?.endsWith('/.git') ? dirname(path) : [],
  );
}
