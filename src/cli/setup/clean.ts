import { existsSync, readdirSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import bytes from 'bytes';
import { findHome } from '../../config/home.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { reapOrphans } from '../../daemon/sweep.js';
import { withRuntime } from '../../jobs/runtime.js';
import { openLanding } from '../../landing/context.js';
import type { Leftover } from '../../landing/leftovers.js';
import { leftovers } from '../../landing/leftovers.js';
import { recheckBranches } from '../../landing/rebuild.js';
import { Refusal } from '../../model/errors.js';
import { listed } from '../../model/text.js';
import { atTerminal, confirm } from '../confirm.js';
import { note, print, printJson } from '../output.js';
import { onSignals } from '../signals.js';
import type { RemovalOptions } from './remove-home.js';

export async function clean(options: RemovalOptions & { wholeHome?: boolean }): Promise<void> {
  const home = findHome(options.home);
  if (options.wholeHome) return (await import('./remove-home.js')).removeHome(home, options);
  await withRuntime(home, async (runtime) => {
    const { store, driver } = runtime;
    await refreshInbox(runtime);
    const landing = await openLanding(runtime, { signal: onSignals().first });
    await recheckBranches(landing);
    const found = await leftovers(landing);
    // A job would lose its prepared base between two steps.
    const busy = (): boolean =>
      store.leases.held().some((subject) => subject.includes(':')) || store.specs(['queued']).some(({ open }) => open);
    const cacheBytes = busy() ? 0 : (await driver.collectLayers(Infinity)) + sizeOf(home.cache);

    const names = (kind: Leftover['kind']): string[] => found.flatMap((one) => (one.kind === kind ? one.name : []));
    const plan = {
      branches: names('branch'),
      forge_branches: names('forge branch'),
      inbox_files: names('inbox file'),
      cache_bytes: cacheBytes,
    };
    const say = options.json ? note : print;
    const isEmpty = found.length === 0 && cacheBytes === 0;
    say(
      isEmpty
        ? 'There is nothing to remove.'
        : `This ${options.dryRun ? 'would free' : 'frees'} ${bytes(cacheBytes)}. All evidence stays.`,
    );
    const rows = {
      'Merged branches': plan.branches,
      'On the forge': plan.forge_branches,
      'Inbox files': plan.inbox_files,
      Caches: cacheBytes > 0 ? ['prepared bases and test runs, which are made again when needed'] : [],
    };
    for (const [label, items] of Object.entries(rows))
      if (items.length > 0) say(`  ${label.padEnd(17)}${listed(items, 20)}`);
    if (busy()) note('The caches are left, since work is under way.');

    const removed = !isEmpty && !options.dryRun;
    if (removed) {
      if (!options.yes && atTerminal() && !(await confirm('Remove them?', true)))
        throw new Refusal('Nothing was removed.');
      for (const one of found) await one.remove();
      if (cacheBytes > 0 && !busy()) {
        await reapOrphans(runtime);
        await driver.collectLayers(0);
        await rm(home.cache, { recursive: true, force: true });
      }
      await refreshInbox(runtime);
    }
    if (options.json) printJson({ ...plan, removed });
    else if (removed) print('Removed.');
  });
}

function sizeOf(folder: string): number {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return entries.reduce(
    (sum, entry) => sum + (entry.isFile() ? statSync(join(entry.parentPath, entry.name)).size : 0),
    0,
  );
}
