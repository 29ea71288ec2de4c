import { posix } from 'node:path';
import { parseDocument } from 'yaml';
import { shellQuote } from '../../model/text.js';
import { type Command, commandsIn, folderAt, programOf, unquoted } from './shell.js';

/** A command that CI or a dev container runs. Its folder is given from the top of the repository. */
export interface CiCommand extends Command {
  /** The file that asks for it. */
  source: string;
  /** Equal for the commands of one job. */
  job: string;
  /** What its workflow, job and step set, as `NAME=value`. Values that only CI knows are left out. */
  jobEnv: string[];
}

/** Gives a file's text by its path from the top, and nothing for one that is absent. */
export type ReadFile = (path: string) => string;

interface Scope {
  job: string;
  folder: string;
  env: Record<string, unknown>;
  matrix: Record<string, unknown>;
}

type Mapping = Record<string, unknown>;

const CI_FILE =
  /^(?:\.(?:github|gitea|forgejo)\/(?:workflows|actions\/[^/]+)|\.(?:circleci|buildkite|woodpecker|gitlab(?:\/ci)?))\/[^/]+\.ya?ml$|^(?:\.ci\/[^/]+|\.(?:gitlab-ci|travis|woodpecker)\.yml|(?:azure|bitbucket)-pipelines\.yml|Jenkinsfile)$/;
const DEV_CONTAINER = /^\.devcontainer(?:\/devcontainer)?\.json$/;
const SCRIPT_KEY = /^(?:run|(?:before_)?(?:script|install)|commands?|(?:onCreate|updateContent|postCreate)Command)$/;
/** These say how the project is shipped, not how it is tested. */
const NOT_A_CHECK = /release|publish|deploy|pages|docs|bench|fuzz|codeql|scorecard|stale/i;
const ELSEWHERE = /windows|macos/i;
const MAX_CALL_DEPTH = 3;
const MAX_CHOICES = 8;
const MAX_COMMANDS = 5000;

/** What CI runs, through the scripts and make targets that it calls. Files that are named for tests come first. */
export function ciCommands(files: string[], read: ReadFile): CiCommand[] {
  const isLikely = (path: string): number => Number(/test|ci\b|build|main/i.test(posix.basename(path)));
  const all = files.filter((path) => CI_FILE.test(path));
  const checks = all.filter((path) => !NOT_A_CHECK.test(path) || /test/i.test(path));
  return (checks.length > 0 ? checks : all)
    .sort((a, b) => isLikely(b) - isLikely(a))
    .flatMap((path) => commandsOf(path, /\.ya?ml$/.test(path) ? parsed(read(path)) : { run: read(path) }, read));
}

/** What a dev container runs once it is created. */
export function containerCommands(files: string[], read: ReadFile): CiCommand[] {
  const withoutComments = (text: string): string =>
    text.replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\/|\t/g, '$1');
  return files
    .filter((path) => DEV_CONTAINER.test(path))
    .flatMap((path) => commandsOf(path, parsed(withoutComments(read(path))), read));
}

/** A file that its own CI could not read says nothing. */
function parsed(text: string): unknown {
  try {
    return parseDocument(text, { merge: true, uniqueKeys: false, logLevel: 'silent' }).toJS();
  } catch {
    return undefined;
  }
}

/** The services differ in their nesting, but keep scripts under much the same keys. So one walk reads them all. */
function commandsOf(source: string, document: unknown, read: ReadFile): CiCommand[] {
  const found: CiCommand[] = [];
  const visited = new Set<unknown>();
  const add = (script: string, { job, folder, env, matrix }: Scope): void => {
    const withChoice = (index: number): string =>
      script.replace(/\$\{\{\s*(env|matrix)\.([\w-]+)\s*\}\}/g, (whole, kind: string, name: string) => {
        const values = [(kind === 'env' ? env : matrix)[name]].flat();
        const value = values[index % values.length];
        return value === undefined || typeof value === 'object' ? whole : String(value);
      });
    // Each value of a matrix is used once, since each may stand for a part of the tests.
    const filled = [...new Set(Array.from({ length: MAX_CHOICES }, (_, index) => withChoice(index)))];
    const jobEnv = Object.entries(env).flatMap(([name, value]) =>
      /^[A-Za-z_]\w*$/.test(name) && typeof value !== 'object' && !String(value).includes('$')
        ? `${name}=${shellQuote(String(value))}`
        : [],
    );
    for (const command of followed(
      filled.flatMap((one) => commandsIn(one, folder)),
      read,
      MAX_CALL_DEPTH,
      found,
    ))
      found.push({ ...command, source, job, jobEnv });
  };
  const walk = (node: unknown, outer: Scope, key: string): void => {
    if (typeof node === 'string' && SCRIPT_KEY.test(key)) add(node, outer);
    if (typeof node !== 'object' || !node || visited.has(node)) return;
    visited.add(node);
    if (Array.isArray(node)) {
      // A dev container gives one command as a list of its words.
      if (key.endsWith('Command')) add(node.map((word) => shellQuote(String(word))).join(' '), outer);
      else for (const item of node) walk(item, outer, key);
    } else if (!runsElsewhere(node as Mapping)) {
      const scope = scopeOf(node as Mapping, outer, key);
      const { uses, with: inputs } = node as { uses?: unknown; with?: Mapping };
      if (String(uses).startsWith('actions-rs/cargo@')) add(`cargo ${inputs?.command} ${inputs?.args ?? ''}`, scope);
      for (const [name, value] of Object.entries(node)) {
        if (!/^(?:env|variables|with|strategy)$/.test(name)) walk(value, scope, key.endsWith('Command') ? key : name);
      }
    }
  };
  walk(document, { job: source, folder: '', env: {}, matrix: {} }, '');
  return found;
}

function runsElsewhere({ 'runs-on': machine, if: condition }: Mapping): boolean {
  const isOnly = (text: unknown): boolean => ELSEWHERE.test(String(text)) && !/ubuntu|linux|!/i.test(String(text));
  return isOnly(machine) || isOnly(condition);
}

function scopeOf(node: Mapping, outer: Scope, key: string): Scope {
  const at = (...path: string[]): unknown => path.reduce<unknown>((value, name) => (value as Mapping)?.[name], node);
  const folder = at('working-directory') ?? at('defaults', 'run', 'working-directory');
  const settings = ['env', 'variables', 'containerEnv', 'remoteEnv'].map((name) => at(name));
  return {
    job: 'steps' in node || 'script' in node ? `${outer.job} ${key}` : outer.job,
    folder: typeof folder === 'string' ? folderAt('', folder) : outer.folder,
    env: Object.assign({}, outer.env, ...settings.filter((one) => typeof one === 'object')),
    matrix: { ...outer.matrix, ...(at('strategy', 'matrix') as Mapping) },
  };
}

/** Each command, and after it those of the shell script or the make targets that it calls. */
export function* followed(
  commands: Command[],
  read: ReadFile,
  depth = MAX_CALL_DEPTH,
  taken: unknown[] = [],
): Generator<Command> {
  for (const command of commands) {
    if (taken.length >= MAX_COMMANDS) return;
    yield command;
    if (depth === 0) continue;
    const inner = commandsIn(calledBy(command, read), command.folder);
    const withEnv = inner.map((one) => ({ ...one, env: [...command.env, ...one.env] }));
    yield* followed(withEnv, read, depth - 1, taken);
  }
}

function calledBy(command: Command, read: ReadFile): string {
  const [program = '', ...args] = command.words.map(unquoted);
  const operands = args.filter((word) => !word.startsWith('-') && !word.includes('='));
  const inFolder = (path: string): string => read(posix.join(command.folder, path));
  if (programOf(command) === 'make') return recipesOf(inFolder('Makefile'), operands);
  // A Jenkinsfile's `sh` takes the script itself, as `sh -c` does.
  if (/^(?:ba)?sh$/.test(program))
    return /\s/.test(operands[0] ?? '') ? (operands[0] as string) : inFolder(operands[0] ?? '');
  const text = program.includes('/') ? inFolder(program) : '';
  return program.endsWith('.sh') || /^#!.*sh\b/.test(text) ? text : '';
}

/** The recipes of these targets, or of the first, after those of what they depend on. */
function recipesOf(makefile: string, targets: string[]): string {
  const text = makefile.replace(/\\\r?\n\s*/g, ' ');
  const variables = new Map(
    [...text.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*(.*)/gm)].map(([, name, value]) => [name, value]),
  );
  const rules = new Map(
    [...text.matchAll(/^(\w[\w./-]*)[ \t]*:(?!=)([^#\n]*).*\n((?:\t.*\n?)*)/gm)].map(([, name, ...rest]) => [
      name,
      rest,
    ]),
  );
  const recipeOf = (target: string | undefined): string => {
    const [needs = '', recipe = ''] = rules.get(target) ?? [];
    rules.delete(target);
    return (needs.match(/\S+/g) ?? []).map(recipeOf).join('') + recipe.replace(/^\t[@-]*(.*)/gm, '($1\n)');
  };
  return (targets.length > 0 ? targets : [...rules.keys()].slice(0, 1))
    .map(recipeOf)
    .join('')
    .replace(/\$[({](\w+)[)}]/g, (_, name: string) => variables.get(name) ?? '');
}
