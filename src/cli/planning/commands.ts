import type { Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addPlanningCommands(program: Command): void {
  program.commandsGroup('Plan and review:');
  program
    .command('plan')
    .description('turn a request into a draft spec, or into a reviewed brief and its slices')
    .argument('<request>', 'what you want, in your own words; - reads standard input')
    .option('--json', 'print JSON')
    .addHelpText('after', examples("relay plan 'Slugs should keep the base letter of accented characters'"))
    .action(lazily(async () => (await import('./plan.js')).plan));

  const group = program.command('program').description('approve, follow and steer what `relay plan` drafted');
  const subcommand = (usage: string, description: string, example: string): Command =>
    group
      .command(usage)
      .description(description)
      .option('--json', 'print JSON')
      .addHelpText('after', examples(example));
  subcommand('list', 'list every plan', 'relay program list').action(
    lazily(async () => (await import('./show.js')).list),
  );
  subcommand(
    'show <id>',
    'print where it stands, and the whole chain of agents with hashes and costs',
    'relay program show add-csv-export',
  ).action(lazily(async () => (await import('./show.js')).show));
  subcommand(
    'approve <id>',
    'approve all its drafts, and let them be merged as they pass',
    'relay program approve add-csv-export',
  )
    .option('--key <key>', 'the SSH key to sign with')
    .option('--expires <duration>', 'how long the approval lasts', '7d')
    .option('-y, --yes', 'do not ask before signing')
    .option('--no-merge', 'leave each merge to `relay merge`')
    .action(lazily(async () => (await import('./approve.js')).approve));
  subcommand(
    'continue <id> [answer]',
    'go on after a checkpoint, a question or an interruption',
    "relay program continue add-csv-export 'Use semicolons.'",
  ).action(lazily(async () => (await import('./plan.js')).resume));
  subcommand('cancel <id>', 'stop it, with its unmerged slices', 'relay program cancel add-csv-export').action(
    lazily(async () => (await import('./plan.js')).cancel),
  );
  program.commandsGroup('Commands:');
}
