import type { Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addLandingCommands(program: Command): void {
  program.commandsGroup('Deliver:');
  program
    .command('merge')
    .description('merge passed work into the integration branch; several specs are tested and reviewed once, together')
    .argument('[spec...]', 'the ids of passed specs')
    .option('--all', 'merge all that has passed')
    .option('--wait <duration>', 'wait this long for CI to finish')
    .option('--json', "print each spec's status as JSON")
    .addHelpText('after', examples('relay merge fix-slugs', 'relay merge --all --wait 20m'))
    .action(lazily(async () => (await import('./merge.js')).merge));
  program
    .command('promote')
    .description('take the integration branch to main, after CI and a review of the whole diff')
    .option('--wait <duration>', 'wait this long for CI to finish')
    .option('--update-checkout', 'fast-forward a main that is checked out, where git finds that safe')
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', examples('relay promote --update-checkout', 'relay promote --wait 20m'))
    .action(lazily(async () => (await import('./promote.js')).promoteCommand));
  program
    .command('revert')
    .description('back a merged spec out of the integration branch, through the tests')
    .argument('<spec>', 'the id of a merged spec')
    .option('--wait <duration>', 'wait this long for CI to finish')
    .option('--json', "print the spec's status as JSON")
    .addHelpText('after', examples('relay revert fix-slugs'))
    .action(lazily(async () => (await import('./revert.js')).revertCommand));
  program
    .command('rebuild')
    .description('go on after you have rebased or reset a branch, without what you dropped')
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', examples('relay rebuild'))
    .action(lazily(async () => (await import('./rebuild.js')).rebuildCommand));
  program.commandsGroup('Commands:');
}
