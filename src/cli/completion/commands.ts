import { Argument, type Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addCompletionCommands(program: Command): void {
  program.commandsGroup('Set up:');
  program
    .command('completion')
    .description('print the script that completes commands, flags and spec ids in a shell')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .addHelpText('after', examples('eval "$(relay completion bash)"', 'relay completion fish | source'))
    .action(lazily(async () => (await import('./scripts.js')).printScript));
  program
    .command('complete-words', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => (await import('./suggest.js')).suggest(program, words));
  program.commandsGroup('Commands:');
}
