import { type Command, InvalidArgumentError } from 'commander';
import { examples, lazily } from '../command.js';

export const DEFAULT_PORT = 7351;

export function portNumber(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) <= 65535) return Number(typed);
  throw new InvalidArgumentError('A port is a number up to 65535.');
}

export function addDashboardCommands(program: Command): void {
  program.commandsGroup('Watch and steer:');
  program
    .command('ui')
    .description('serve the read-only dashboard, /metrics and /healthz on loopback')
    .option('--port <n>', 'the port; 0 takes any that is free', portNumber, DEFAULT_PORT)
    .option('--all', 'show every registered repository')
    .option('--json', 'print its address as JSON')
    .addHelpText('after', examples('relay ui', 'relay ui --all', 'relay ui --port 8080'))
    .action(lazily(async () => (await import('./ui.js')).ui));
  program.commandsGroup('Commands:');
}
