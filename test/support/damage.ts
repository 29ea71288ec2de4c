import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { RootHelper } from '../../src/sandbox/bwrap/root-helper.js';

/** Runs `command` with each file of that name in a driver's layers as $1. They are not the owner's to write. */
export function damageInLayers(stateDir: string, name: string, command: string): void {
  const asRoot = process.getuid() === 0 ? [] : process.env.SERVICES_RUN ? ['sudo'] : new RootHelper().prefix;
  // Not the whole state folder: its trash is emptied meanwhile, and `find` fails on what vanishes under it.
  const layers = readdirSync(stateDir)
    .map((driver) => join(stateDir, driver, 'layers'))
    .find(existsSync);
  if (!layers) throw new Error(`No driver keeps layers in ${stateDir}.`);
  const find = ['find', layers, '-name', name, '-print', '-exec', 'sh', '-c', command];
  const [program, ...args] = [...asRoot, ...find, 'sh', '{}', ';'];
  if (!execaSync(program, args).stdout) throw new Error(`No layer holds ${name}.`);
}
