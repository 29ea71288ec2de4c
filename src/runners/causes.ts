import { stripVTControlCharacters } from 'node:util';
import { oneLine } from '../model/text.js';
import { ECOSYSTEMS } from './index.js';
import type { Cause } from './runner.js';

const NO_PROGRAM: Cause = {
  kind: 'program',
  pattern: /^(?:\S*\/)?(?:ba|da)?sh: (?:line )?(?:\d+: )?([\w.+-]+): (?:command )?not found$/m,
  say: ([, name]) => `The sandbox has no program named ${name}.`,
};

/**
 * The fault of the machine or the policy that some output shows. A toolchain comes first, since the wrong one also makes
 * packages fail. Without the project's `files`, a missing package cannot be told from a missing module of its own.
 */
export function causeIn(output: string, files?: string[]): { kind: Cause['kind']; message: string } | undefined {
  const text = stripVTControlCharacters(output);
  const causes = [...ECOSYSTEMS.flatMap((ecosystem) => ecosystem.causes ?? []), NO_PROGRAM];
  for (const kind of ['toolchain', 'program', ...(files ? ['package'] : [])]) {
    for (const cause of causes.filter((one) => one.kind === kind)) {
      const match = cause.pattern.exec(text);
      const message = match && cause.say(match, files ?? []);
      if (message) return { kind: cause.kind, message: oneLine(message, 300) };
    }
  }
  return undefined;
}
