import { workerSandboxPrefix } from '../attempt/context.js';
import { writeCheckpoint } from '../evidence/checkpoint.js';
import type { Runtime } from '../jobs/runtime.js';

/** Ends whatever dead holders left running. Only the workspace of a worker that can still be resumed is kept. */
export async function reapOrphans({ store, driver, log }: Runtime): Promise<void> {
  const resumable = (): string[] =>
    store.specs(['running', 'queued']).flatMap(({ id, open }) => (open ? [workerSandboxPrefix(id, open.attempt)] : []));
  let prefixes: string[] | undefined;
  await driver.reap(({ id, holder }) => {
    if (store.holders.livenessOf(holder) !== 'dead') return 'leave';
    log.info({ sandbox: id }, 'found the sandbox of a dead process');
    prefixes ??= resumable();
    return prefixes.some((prefix) => id.startsWith(prefix)) ? 'stop' : 'destroy';
  });
}

export async function sweep(runtime: Runtime): Promise<void> {
  await reapOrphans(runtime);
  runtime.store.holders.removeDead();
  await writeCheckpoint(runtime.home, runtime.store);
  await runtime.driver.collectLayers(runtime.config.limits.cacheBytes);
}
