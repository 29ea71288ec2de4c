import type { Command } from 'commander';
import { examples, lazily } from '../command.js';

export function addMcpCommand(program: Command): void {
  program.commandsGroup('Plan and review:');
  program
    .command('mcp')
    .description('serve an orchestrating agent over MCP on standard input; it can sign, accept and merge nothing')
    .addHelpText('after', examples('claude mcp add relay -- relay mcp'))
    .action(lazily(async () => (await import('./serve.js')).serve));
  program.commandsGroup('Commands:');
}
