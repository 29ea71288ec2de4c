import type { Command } from 'commander';
import { collect, examples, lazily } from '../command.js';

const KEY_HELP = 'a private key, or the .pub of one in ssh-agent (default: your key that allowed_signers lists)';

export function addOwnerCommands(program: Command): void {
  program.commandsGroup('Sign:');
  program
    .command('approve')
    .description('show specs, sign them and put them in the inbox')
    .argument('[file...]', 'specs, by their paths or their ids, or folders of them')
    .option('--policy', "in place of specs: the base's version of your team's policy")
    .option('--key <key>', KEY_HELP)
    .option('--expires <duration>', 'how long the approval lasts', '7d')
    .option('-y, --yes', 'do not ask first on a terminal')
    .option('--json', 'print what was approved as JSON')
    .addHelpText(
      'after',
      examples('relay approve fix-slugs', 'relay approve drafts/ --key ~/.ssh/id_ed25519 --expires 2d'),
    )
    .action(function (this: Command, files: string[], { policy }: { policy?: boolean }) {
      if (files.length > 0 === Boolean(policy)) this.error('Give either specs or --policy.');
      return lazily(async () =>
        policy ? (await import('./policy.js')).approvePolicy : (await import('./approve.js')).approve,
      ).call(this);
    });
  program
    .command('grant')
    .description('sign a standing permission for work within a scope; deleting its file revokes it')
    .argument('<name>', 'names the file, grants/NAME.grant')
    .requiredOption('--scope <glob>', 'the paths that it covers; may be repeated', collect)
    .option('--risk <classes>', 'low, default or both, with a comma', 'low')
    .option('--gates <gates>', 'any of launch, merge and promote, with commas', 'launch')
    .option('--key <key>', KEY_HELP)
    .option('--expires <duration>', 'how long the grant lasts', '7d')
    .option('--json', 'print the grant as JSON')
    .addHelpText('after', examples("relay grant docs --scope 'docs/**' --risk low,default --gates launch,merge"))
    .action(lazily(async () => (await import('./grant.js')).grant));
  program
    .command('waive')
    .description('sign a waiver that closes a review finding which the agents could not settle')
    .argument('<spec>', "the spec's id")
    .argument('<finding>', "the finding's id")
    .option('--reason <text>', 'why, for the record', '')
    .option('--key <key>', KEY_HELP)
    .option('--expires <duration>', 'how long the waiver lasts', '30d')
    .option('--json', "print the spec's status as JSON")
    .addHelpText('after', examples("relay waive fix-slugs F1 --reason 'Input is always ASCII here.'"))
    .action(lazily(async () => (await import('./waive.js')).waive));
  program
    .command('accept')
    .description('show what is in the way of work that otherwise passes, sign for that exact content, and send it on')
    .argument('<spec...>', "each spec's id")
    .option('--reason <text>', 'why, for the record', '')
    .option('--key <key>', KEY_HELP)
    .option('--expires <duration>', 'how long the acceptance lasts', '30d')
    .option('-y, --yes', 'do not ask first on a terminal')
    .option('--json', "print the spec's status as JSON")
    .addHelpText('after', examples("relay accept fix-slugs --reason 'The old snapshot was wrong.'"))
    .action(lazily(async () => (await import('./accept.js')).accept));
}
