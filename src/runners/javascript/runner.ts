import { type Command, programOf, unquoted } from '../project/shell.js';
import type { TestRunner } from '../runner.js';
import { setup } from './install.js';

/** A runner of JavaScript tests, and how a project is seen to use it. */
export interface JavascriptRunner extends TestRunner {
  usual: string;
  /** Whether a command of a script starts it. */
  starts(command: Command): boolean;
  /** Options of a script's that would take the report away, leave tests out, or never end. */
  dropped?: { flags?: RegExp; valued?: RegExp; lists?: RegExp };
  /** Its package, and what a test file that runs by itself imports. */
  package: string;
  /** The names of its settings files. */
  settings?: RegExp;
}

export const JAVASCRIPT = { extends: 'javascript', setup };

/** As in a package script, the programs of every node_modules above come first. */
export const WITH_BINS =
  'dir=$PWD bins=; while [ -n "$dir" ]; do bins=$bins$dir/node_modules/.bin: dir=${dir%/*}; done\nPATH=$bins$PATH\n';

/** For a runner whose program has one of these names, and may be started as `node node_modules/.bin/NAME`. */
export function startedAs(names: RegExp): JavascriptRunner['starts'] {
  return (command) => {
    const script = command.words.find((word) => word.includes('node_modules/'));
    const name = programOf(
      script && /^(?:node|tsx|ts-node|babel-node)$/.test(programOf(command)) ? { words: [script] } : command,
    );
    const bare = name.replace(/\.[cm]?js$/, '');
    return names.test(bare) || names.test(`${bare} ${unquoted(command.words[1] ?? '')}`);
  };
}
