import type { Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addBacktestCommand(program: Command): void {
  program.commandsGroup('Set up:');
  program
    .command('backtest')
    .description("grade the repository's own past commits, with and without their code; no agent runs")
    .argument('[range]', 'a range such as v1.0..main, or one commit; default: the last ten that changed code')
    .option('--last <n>', 'how many commits to grade')
    .option('--keep <dir>', 'leave the logs and reports of each commit there')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('relay backtest', 'relay backtest v1.0..main --json', 'relay backtest 3f2a9c1 --keep /tmp/backtest'),
    )
    .action(lazily(async () => (await import('./backtest.js')).backtest));
}
