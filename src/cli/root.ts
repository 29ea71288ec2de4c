import { createRequire } from 'node:module';
import type * as Commander from 'commander';
import { RELAY_VERSION } from '../host/package.js';
import { examples } from './command.js';

// `require` spares `relay status` the cost of parsing a CommonJS module for its exports.
const { Command, CommanderError }: typeof Commander = createRequire(import.meta.url)('commander');

export { CommanderError };

/** The program, with no commands yet. */
export function rootCommand(): Commander.Command {
  return new Command('relay')
    .description('Runs coding agents against a real repository, and believes nothing they say.')
    .version(RELAY_VERSION)
    .option('--home <dir>', 'the Relay home (default: RELAY_HOME, then .relay at or above this folder)')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the options and examples.')
    .addHelpText('after', examples('relay demo', 'relay init && relay new fix-slugs', 'relay status'))
    .exitOverride();
}
