import type { Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addStatusCommand(program: Command): Command {
  program
    .command('status')
    .description('show every spec, and what needs you')
    .option('--all', 'show every repository, and every finished spec of this one')
    .option('--since <duration>', 'sum up what landed and what it cost in that time, such as 12h')
    .option('--watch', 'keep the table up to date')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('relay status', 'relay status --since 12h', 'relay status --watch', 'relay status --json'),
    )
    .action(lazily(async () => (await import('./status.js')).status));
  return program;
}
