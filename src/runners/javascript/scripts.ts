import { shellQuote } from '../../model/text.js';
import { followed } from '../project/ci.js';
import type { Folder } from '../project/folder.js';
import { type Command, commandsIn, programOf, unquoted } from '../project/shell.js';
import { manifestOf } from './manifest.js';

/** A command of a script, with the scripts that it calls in turn. */
export interface Step extends Command {
  /** Set for a call of this script of package.json, whose own steps are `inner`. */
  script?: string;
  inner: Step[];
  /** The coverage tool that it was started through, with its options. */
  coverage?: string[];
}

const MANAGER = /^(?:npm|pnpm|yarn|bun)$/;
/** These run the script in every package of a workspace, not here. */
const EVERY_PACKAGE = /^(?:-r|-ws?|--recursive|--workspaces?|--filter|-F|--prefix|-C|--cwd|workspaces?)(?:=|$)/;
const COVERAGE = /^(?:nyc|c8|istanbul|babel-istanbul|mcr|monocart)$/;
const COVERAGE_VALUE =
  /^-(?:[inoprx]|-(?:all=|config|include|exclude|reporter|require|extension|lines|branches|functions|statements|temp-dir\w*|reports?-dir|report|dir|cwd|src))$/;
const MAX_STEPS = 500;

/** The commands with their calls of scripts followed, and without what only starts another program. */
export function stepsOf(folder: Folder, commands: Command[]): Step[] {
  const { scripts } = manifestOf(folder);
  let count = 0;
  const expand = (command: Command, open: string[]): Step[] => {
    if (++count > MAX_STEPS) return [];
    const { names, args } = callsOf(command, Object.keys(scripts));
    if (names.length === 0) {
      const [, ...called] = followed([command], folder.read);
      return [{ ...unwrapped(command, expandAll, open), ...(called.length > 0 && { inner: expandAll(called, open) }) }];
    }
    return names
      .flatMap((name) => [`pre${name}`, name, `post${name}`])
      .filter((name) => Object.hasOwn(scripts, name) && !open.includes(name))
      .map((script) => {
        const own = commandsIn([scripts[script], ...(names.includes(script) ? args : [])].join(' '), command.folder);
        const withEnv = own.map((one) => ({ ...one, env: [...command.env, ...one.env] }));
        return { ...command, script, inner: expandAll(withEnv, [...open, script]) };
      });
  };
  const expandAll = (list: Command[], open: string[]): Step[] => list.flatMap((one) => expand(one, open));
  return expandAll(commands, []);
}

export function stepsOfScript(folder: Folder, name: string): Step[] {
  return stepsOf(folder, commandsIn(`npm run ${shellQuote(name)}`)).filter(({ script }) => script);
}

/** The steps and all within them. */
export function flattened(steps: Step[]): Step[] {
  return steps.flatMap((step) => [step, ...flattened(step.inner)]);
}

function callsOf(command: Command, scripts: string[]): { names: string[]; args: string[] } {
  const program = programOf(command);
  const words = command.words.slice(1);
  const operands = words.filter((word) => !word.startsWith('-')).map(unquoted);
  if (/^(?:run-[sp]|npm-run-all2?|concurrently|turbo)$/.test(program)) {
    const patterns = operands.map((word) => word.replace(/^(?:npm|pnpm|yarn)(?::| (?:run )?)/, '').replace(/ .*/, ''));
    const fits = (name: string, pattern: string): boolean =>
      pattern.endsWith('*') ? name.startsWith(pattern.replace(/\*+$/, '')) : name === pattern;
    return { names: patterns.flatMap((pattern) => scripts.filter((name) => fits(name, pattern))), args: [] };
  }
  const isCall = (MANAGER.test(program) && !words.some((word) => EVERY_PACKAGE.test(word))) || words[0] === '--run';
  const [first = '', second = ''] = operands;
  const name = /^run(?:-script)?$/.test(first) ? second : first === 't' ? 'test' : first;
  if (!isCall || !scripts.includes(name) || /^(?:install|ci|publish|version|audit)$/.test(first))
    return { names: [], args: [] };
  const rest = words.slice(words.findIndex((word) => unquoted(word) === name) + 1);
  // npm keeps options for itself until `--`.
  const args = rest.includes('--') ? rest.slice(rest.indexOf('--') + 1) : program === 'npm' ? [] : rest;
  return { names: [name], args };
}

function unwrapped(command: Command, expandAll: (list: Command[], open: string[]) => Step[], open: string[]): Step {
  const program = programOf(command);
  const [, ...args] = command.words;
  const from = (index: number, more: Partial<Step> = {}): Step => {
    const inner = commandsIn(
      args
        .slice(index)
        .filter((word, at) => at > 1 || word !== '--')
        .join(' '),
      command.folder,
    );
    const steps =
      index < 0
        ? []
        : expandAll(
            inner.map((one) => ({ ...one, env: [...command.env, ...one.env] })),
            open,
          );
    return steps.length === 1 ? { ...(steps[0] as Step), ...more } : { ...command, inner: steps };
  };
  const isOperand = (word: string, at: number): boolean =>
    !word.startsWith('-') && !COVERAGE_VALUE.test(args[at - 1] ?? '');
  const operand = args.findIndex(isOperand);
  if (COVERAGE.test(program) && !/^(?:report|check-coverage|merge)$/.test(args[operand] ?? '')) {
    if (args[operand] !== 'cover') return from(operand, { coverage: command.words.slice(0, operand + 1) });
    // istanbul takes the options on both sides of the program, up to `--`.
    const start = args.findIndex((word, at) => at > operand && isOperand(word, at));
    if (start >= 0) args.splice(start + 1, args.includes('--') ? args.indexOf('--') - start : args.length);
    return from(start);
  }
  if (/^(?:npx|pnpx|bunx)$/.test(program)) return from(operand);
  if (MANAGER.test(program) && args[0] === 'exec') return from(1);
  if (/^(?:pnpm|yarn)$/.test(program) && operand === 0) return from(args[0] === 'run' ? 1 : 0);
  if (/^dotenvx?$/.test(program) && args.includes('--')) {
    return from(args.indexOf('--') + 1, { env: [...command.env, ...command.words.slice(0, args.indexOf('--') + 2)] });
  }
  return { ...command, inner: [] };
}
