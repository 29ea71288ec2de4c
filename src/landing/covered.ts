import type { Patchset } from '../attempt/latest-work.js';
import { changesBetween } from '../git/diff.js';
import { rebuildOn } from '../git/rebuild.js';
import { Refusal } from '../model/errors.js';
import { listed, oneLine } from '../model/text.js';
import type { Landing } from './context.js';
import type { Passed } from './passed.js';

/** A worker has altered the change since the owner asked for its merge. The two trees show how. */
export class Altered extends Refusal {
  constructor(
    id: string,
    readonly seen: string,
    readonly now: Patchset,
    paths: string[],
  ) {
    super(
      `A worker has altered ${id} since you asked for its merge, in ${listed(paths.map((path) => oneLine(path)))}.`,
      {
        fix: `Read it with \`relay diff ${id}\`, then run \`relay merge ${id}\` again.`,
        commands: [`relay merge ${id}`, `relay dismiss ${id}`],
      },
    );
  }
}

/** An owner's merge covers the change that was there when they asked, on whatever base it applies to cleanly. */
export async function demandCovered(
  { repository }: Landing,
  asked: Patchset,
  { id, base, commit }: Passed,
): Promise<void> {
  if (asked.commit === commit) return;
  const { tree, conflicts } = await rebuildOn(repository, { oldBase: asked.base, commit: asked.commit, newBase: base });
  const paths = new Set([...conflicts, ...(await changesBetween(repository, tree, commit)).map(({ path }) => path)]);
  if (paths.size > 0) throw new Altered(id, tree, { base, commit }, [...paths]);
}
