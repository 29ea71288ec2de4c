import type { Command } from 'commander';
import { findHome } from '../../config/home.js';
import { SPEC_STATES } from '../../model/spec-record.js';
import { openStore } from '../../store/store.js';
import { print } from '../output.js';

const MOST_SPECS = 200;

/** Prints what the last word could become. */
export function suggest(program: Command, words: string[]): void {
  const typed = words.at(-1) ?? '';
  for (const word of choicesAfter(program, words.slice(0, -1), typed)) if (word.startsWith(typed)) print(word);
}

function choicesAfter(program: Command, before: string[], typed: string): readonly string[] {
  const command = before.reduce(
    (parent, word) => parent.commands.find((one) => one.name() === word) ?? parent,
    program,
  );
  const help = command.createHelp();
  const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  const awaited = options.find(({ long, short, required }) => required && [long, short].includes(before.at(-1) ?? ''));
  if (awaited) return awaited.argChoices ?? [];
  if (typed.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((one) => one.name());
  const [first] = command.registeredArguments;
  if (!first?.name().startsWith('spec')) return first?.argChoices ?? [];
  const home = findHome(before.includes('--home') ? before[before.indexOf('--home') + 1] : undefined);
  const ids = openStore(home.database)
    .find(SPEC_STATES, typed, MOST_SPECS, 0)
    .map(({ id }) => id);
  // A broken file is listed by its name, which a shell would take for more than a word.
  return ids.filter((id) => /^[\w.-]+$/.test(id));
}
