import { findHome } from '../../config/home.js';
import { diffText } from '../../git/diff.js';
import { rebuildOn } from '../../git/rebuild.js';
import { withRuntime } from '../../jobs/runtime.js';
import { redactorFor } from '../../jobs/session.js';
import { listed, oneLine, printable } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { note, printJson } from '../output.js';
import { pagePatch } from '../pager.js';
import { namedWork } from './named-work.js';

export async function diff(
  first: string,
  second: string | undefined,
  options: CommonOptions & { stat?: boolean },
): Promise<void> {
  await withRuntime(findHome(options.home), async (runtime) => {
    const { repository, config } = runtime;
    const older = await namedWork(runtime, first);
    const newer = second && (await namedWork(runtime, /^\d+$/.test(second) ? `${older.spec}/${second}` : second));
    // On one base, what others have merged in between does not show as a difference.
    const moved =
      newer && (await rebuildOn(repository, { oldBase: older.base, commit: older.commit, newBase: newer.base }));
    const [from, to] = [moved ? moved.tree : older.base, (newer || older).commit];
    if (moved && moved.conflicts.length > 0)
      note(
        `${first} conflicts with the later base in ${listed(moved.conflicts.map((path) => oneLine(path)))}, so its side has conflict markers.`,
      );

    const stat = ['diff-tree', '-r', '--find-renames', '--stat', from, to];
    const text = (await redactorFor(config))(
      String(await (options.stat ? repository.git(stat) : diffText(repository, from, to))),
    );
    if (options.json) return printJson({ from: newer ? older.commit : from, to, diff: text });
    if (text) await pagePatch(config.repo, text);
    else note('They make the same change.');
    const isExact = !/^Binary files |\ufffd/m.test(text) && printable(text) === text.replaceAll('\r\n', '\n');
    if (!isExact && !process.stdout.isTTY)
      note(`Bytes that are not text are left out, so do not apply this. \`relay take ${first}\` gives the very files.`);
  });
}
