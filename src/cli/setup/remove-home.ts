import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Home } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { defaultSandbox } from '../../config/sections.js';
import { EnvironmentError, explain, messageOf, Refusal } from '../../model/errors.js';
import { counted } from '../../model/text.js';
import { openDriver } from '../../sandbox/drivers.js';
import { homeLabel } from '../../sandbox/home-driver.js';
import { withStore } from '../audit/target.js';
import type { CommonOptions } from '../command.js';
import { atTerminal, confirm } from '../confirm.js';
import { note, print, printJson } from '../output.js';

export interface RemovalOptions extends CommonOptions {
  dryRun?: boolean;
  yes?: boolean;
}

/** Removes a whole home. What sandboxes wrote belongs to another UID, so each driver removes its own. */
export async function removeHome(home: Home, options: RemovalOptions): Promise<void> {
  // A home with a broken relay.yaml, or whose repository is gone, is one that its owner may well want rid of.
  const config = await loadConfig(home).catch(() => undefined);
  const own = [home.sandboxes, home.cache, home.evidence, home.mirror, home.run, join(home.dir, 'lost+found')];
  const repository = config && `${config.repo}/`.startsWith(`${home.dir}/`) ? config.repo : repositoryIn(home.dir, own);
  if (repository)
    throw new Refusal(`${home.dir} holds a repository, ${repository}.`, { fix: 'Move it out of the home first.' });
  const demandIdle = (): Promise<void> =>
    withStore(home, ({ leases }) => {
      if (leases.held().length > 0)
        throw new Refusal('Relay is at work in this home.', {
          fix: 'Stop its watchdog, its daemon and any other command first.',
        });
    });
  await demandIdle();

  const specs = existsSync(home.evidence) ? readdirSync(home.evidence).length : 0;
  note(
    `This removes all of ${home.dir}: its settings, its keys, its inbox and the evidence of ${counted(specs, 'spec')}.`,
  );
  note('Your repository and its branches stay. `relay backup FILE` keeps a copy of the home.');
  if (options.dryRun) return options.json ? printJson({ home: home.dir, removed: false }) : undefined;
  if (!options.yes && !(await confirm('Remove it for good?')))
    throw new Refusal('Nothing was removed.', {
      fix: atTerminal() ? undefined : 'With no terminal to ask on, add --yes.',
    });
  await demandIdle();

  const used = (['bwrap', 'docker', 'kubernetes'] as const).filter((name) => existsSync(join(home.sandboxes, name)));
  for (const name of used.filter((one) => one !== 'kubernetes' || config?.sandbox.driver === one)) {
    const sandbox = { ...(config?.sandbox ?? defaultSandbox()), driver: name };
    const driver = await openDriver(sandbox, {
      homeId: homeLabel(home),
      stateDir: home.sandboxes,
      secluded: [home.dir],
    });
    await driver
      .reap(() => 'destroy')
      .then(() => driver.collectLayers(-1))
      .catch((error: unknown) => note(`The ${name} driver could not remove its sandboxes. ${explain(error)}`))
      .finally(() => driver.close());
  }
  // The sandboxes go first, so that a failure there leaves a home in which this can be run again.
  for (const path of [
    home.sandboxes,
    ...readdirSync(home.dir)
      .filter((name) => name !== 'lost+found')
      .map((name) => join(home.dir, name)),
  ]) {
    await rm(path, { recursive: true, force: true }).catch((cause: unknown) => {
      throw new EnvironmentError(`${path} cannot be removed: ${messageOf(cause)}.`, {
        fix: 'Run `relay doctor`, then try again.',
        cause,
      });
    });
  }
  const links = config
    ? [config.repo, join(config.repo, config.policy.folder)].map((folder) => join(folder, '.relay'))
    : [];
  for (const path of links)
    if (
      lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() &&
      existsSync(path) &&
      realpathSync(path) === home.dir
    )
      await rm(path);
  // It may be a mount point.
  await rmdir(home.dir).catch(() => undefined);
  if (options.json) printJson({ home: home.dir, removed: true });
  else print(`Removed ${home.dir}.`);
}

/** The first git repository, bare or not, at or below `dir`, outside Relay's `own` folders. */
function repositoryIn(dir: string, own: string[]): string | undefined {
  const has = (name: string): boolean => existsSync(join(dir, name));
  if (has('.git') || (has('HEAD') && has('objects'))) return dir;
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    const path = join(dir, entry.name);
    const found = entry.isDirectory() && !own.includes(path) && repositoryIn(path, own);
    if (found) return found;
  }
  return undefined;
}
