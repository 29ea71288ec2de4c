import { posix } from 'node:path';

/** One simple command of a project's script. Its words keep their quotes, so that it can be written out as it was. */
export interface Command {
  /** The assignments before it, and those that its script has exported, as `NAME=value`. */
  env: string[];
  words: string[];
  /** Where it runs. */
  folder: string;
}

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"`;
const WORD = String.raw`(?:${QUOTED}|\$\{\{[^}]*\}\}|\$\([^()]*\)|\x60[^\x60]*\x60|\\.|[^\s;&|()<>'"\\])+`;
const TOKEN = new RegExp(String.raw`#.*|\\\r?\n|\d?&?[<>]+&?[ \t]*${WORD}|&&|\|\||[;&|()\n]|${WORD}`, 'g');
const IGNORED = /^(?:#|\\\r?\n|\d?&?[<>])/;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
/** Words that stand before a command and leave it as it is. */
const LEADING = /^(?:if|then|else|elif|do|[{!]|time|exec|sudo|env|cross-env|cross-env-shell|xvfb-run)$/;

/** The commands of a script, in order, without what is only piped into or tried after a failure. */
export function commandsIn(script: string, folder = ''): Command[] {
  const commands: Command[] = [];
  const scopes = [{ folder, env: [] as string[] }];
  let words: string[] = [];
  let after = '';
  for (const token of [...(script.match(TOKEN) ?? []).filter((one) => !IGNORED.test(one)), '\n']) {
    if (!/^(?:&&|\|\||[;&|()\n])$/.test(token)) {
      words.push(token);
      continue;
    }
    const scope = scopes.at(-1) as (typeof scopes)[number];
    const start = words.findIndex((word) => !LEADING.test(word) && !ASSIGNMENT.test(word));
    const env = [...scope.env, ...words.slice(0, Math.max(start, 0)).filter((word) => ASSIGNMENT.test(word))];
    const [program, ...args] = start < 0 ? [] : words.slice(start);
    if (program === 'export') scope.env = [...scope.env, ...args.filter((word) => ASSIGNMENT.test(word))];
    else if (program === 'cd') scope.folder = folderAt(scope.folder, unquoted(args[0] ?? ''));
    else if (program && !after.startsWith('|')) commands.push({ env, words: [program, ...args], folder: scope.folder });
    if (token === '(') scopes.push({ ...scope });
    if (token === ')' && scopes.length > 1) scopes.pop();
    [words, after] = [[], token];
  }
  return commands;
}

/** A folder that only the shell could name, as in `cd "$(dirname "$0")/.."`, is taken to be where the script started. */
export function folderAt(from: string, path: string): string {
  return /[$`]/.test(path) ? from : posix.join(from, path).replace(/^\.\/?$|\/$/, '');
}

export function unquoted(word: string): string {
  return word.replace(new RegExp(String.raw`${QUOTED}|\\.`, 'g'), (part) =>
    part[0] === '\\'
      ? part.slice(1)
      : part[0] === "'"
        ? part.slice(1, -1)
        : part.slice(1, -1).replace(/\\(["\\$])/g, '$1'),
  );
}

/** The name of a command's program, without its folder. */
export function programOf({ words }: Pick<Command, 'words'>): string {
  return posix.basename(unquoted(words[0] ?? ''));
}

export function textOf({ env, words }: Pick<Command, 'env' | 'words'>): string {
  return [...env, ...words].join(' ');
}

/**
 * Leaves out options, each matched whole. Unless it has `=value`, one of `valued` takes the next word with it, one of
 * `lists` all words up to the next option, and one of `flags` a number or a truth value.
 */
export function withoutOptions(words: string[], flags: RegExp | undefined, valued?: RegExp, lists?: RegExp): string[] {
  const texts = words.map(unquoted);
  const isValue = (text: string, index: number): boolean => {
    const [before = '', option = ''] = [texts[index - 1], texts.slice(0, index + 1).findLast((one) => one[0] === '-')];
    return Boolean(
      valued?.test(before) || lists?.test(option) || (flags?.test(before) && /^(?:true|false|\d+)$/.test(text)),
    );
  };
  const isNamed = (text: string): boolean => [flags, valued, lists].some((one) => one?.test(text.replace(/=.*/s, '')));
  return words.filter((_, index) => !isNamed(texts[index] as string) && !isValue(texts[index] as string, index));
}

/** Only these options, with their values. One whose value is known only as it runs is left out. */
export function optionsIn(words: string[], flags: RegExp, valued: RegExp): string[] {
  return words.flatMap((word, index) => {
    const option = valued.test(word) ? words.slice(index, index + 2) : [word];
    const isWanted = flags.test(word) || valued.test(word.replace(/=.*/s, ''));
    return isWanted && !/[$`]/.test(option.join()) ? option : [];
  });
}

/** The commands whose program and first operand, as in `go test`, match. */
export function runsOf<One extends Command>(commands: One[], pattern: RegExp): One[] {
  const operandOf = ({ words }: Command): string => words.slice(1).find((word) => !/^[-+]/.test(word)) ?? '';
  return commands.filter((command) => pattern.test(`${programOf(command)} ${operandOf(command)}`));
}
