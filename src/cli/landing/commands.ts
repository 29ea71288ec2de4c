import type { Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addLandingCommands(program: Command): void {
  program.commandsGroup('Deliver:');
  program
    .command('merge')
    .description("merge a spec's passed work into the integration branch, rebuilding it if the base has moved")
    .argument('<spec>', 'the id of a passed spec')
    .option('--wait <duration>', 'wait this long for CI to finish')
    .option('--json', "print the spec's status as JSON")
    .addHelpText('after', examples('relay merge fix-slugs', 'relay merge fix-slugs --wait 20m'))
    .action(lazily(async () => (await import('./merge.js')).merge));
  program
    .command('promote')
    .description('take the integration branch to main, after CI and a review of the whole diff')
    .option('--wait <duration>', 'wait this long for CI to finish')
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', examples('relay promote', 'relay promote --wait 20m'))
    .action(lazily(async () => (await import('./promote.js')).promoteCommand));
  program
    .command('rebuild')
    .description('go on after you have rebased or reset a branch, without what you dropped')
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', examples('relay rebuild'))
    .action(lazily(async () => (await import('./rebuild.js')).rebuildCommand));
  program.commandsGroup('Commands:');
}
