#!/usr/bin/env node
import type { Command } from 'commander';
import { requireLinux } from '../host/platform.js';
import { hasCode, messageOf, RelayError } from '../model/errors.js';
import { note, styled } from './output.js';
import { CommanderError, rootCommand } from './root.js';
import { addStatusCommand } from './work/status-command.js';

/** Scripts and prompts poll `status`, so it does not wait for the other commands to load. */
async function programFor(command: string | undefined): Promise<Command> {
  return command === 'status' ? addStatusCommand(rootCommand()) : (await import('./program.js')).buildProgram();
}

/** `--home DIR` names the home for any command. With no folder, after `clean`, it asks for that home's removal. */
function withWholeHome(words: string[]): string[] {
  const command = words.findIndex((word, index) => index > 1 && !word.startsWith('-') && words[index - 1] !== '--home');
  const isBare = (index: number): boolean => words[index] === '--home' && (words[index + 1] ?? '-').startsWith('-');
  return words.map((word, index) =>
    words[command] === 'clean' && index > command && isBare(index) ? '--whole-home' : word,
  );
}

function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  note(styled('red', 'relay: '), messageOf(error));
  if (process.env.RELAY_DEBUG && error instanceof Error) note(error.stack ?? '');
  if (error instanceof RelayError) {
    if (error.fix) note(error.fix);
    return error.exitCode;
  }
  note('Run `relay doctor` to check this machine, or set RELAY_DEBUG=1 to see where this came from.');
  return 3;
}

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? 0 : report(error)));

try {
  requireLinux();
  await (await programFor(process.argv[2])).parseAsync(withWholeHome(process.argv));
} catch (error) {
  process.exitCode = report(error);
}
