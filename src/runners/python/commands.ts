import { posix } from 'node:path';
import { shellQuote } from '../../model/text.js';
import { followed } from '../project/ci.js';
import type { Folder } from '../project/folder.js';
import { type Command, commandsIn, programOf, unquoted, withoutOptions } from '../project/shell.js';
import { entriesOf, tomlAt } from '../project/toml.js';
import { iniLines } from './manifest.js';

const WRAPPER_VALUED =
  /^(?:-[pP]|--(?:python|with|with-requirements|group|only-group|extra|package|resolution|source|include|omit|rcfile|data-file|context|concurrency))$/;

/** A command as the arguments of Python's that it comes to, without `uv run`, `coverage run` and their kind. */
export function asPython(command: Command): Command | undefined {
  const program = programOf(command);
  const args = command.words.slice(1);
  const operands = (words: string[], valued: RegExp): string[] => {
    const start = words.findIndex(
      (word, at) => word === '-m' || !(word[0] === '-' || valued.test(words[at - 1] ?? '')),
    );
    return start < 0 ? [] : words.slice(start);
  };
  const as = (words: string[]): Command | undefined => asPython({ ...command, words });
  if (/^(?:uv|poetry|pdm|pipenv|hatch|rye|coverage)$/.test(program) && args[0] === 'run') {
    const inner = operands(args.slice(1), WRAPPER_VALUED);
    return as(program === 'coverage' || inner[0] === '-m' ? ['python', ...inner] : inner);
  }
  if (/^(?:py\.?test(?:-?3)?|django-admin)$/.test(program))
    return { ...command, words: ['-m', program === 'django-admin' ? 'django' : 'pytest', ...args] };
  if (program.endsWith('.py')) return command;
  if (!/^(?:python[\d.]*|\$[({]?PYTHON[)}]?)$/.test(program)) return undefined;
  // As in `-Im pytest` and `-mpytest`.
  const spelled = args.flatMap(
    (word) =>
      /^-[bBEIsuO]*m(pytest|unittest|coverage)?$/
        .exec(word)
        ?.slice(1)
        .flatMap((name) => ['-m', name ?? []].flat()) ?? word,
  );
  const words = operands(spelled, /^-[WX]$/);
  return words[0] === '-m' && words[1] === 'coverage' ? as(words.slice(1)) : { ...command, words };
}

/** What the project runs, in lists that each come from one place, the likeliest first. Folders start at this one. */
export function commandLists(folder: Folder): Command[][] {
  const jobs = [...new Set(folder.ci.map(({ job }) => job))].map((job) =>
    folder.ci
      .filter((command) => command.job === job)
      .map(({ words, env, jobEnv }) => ({
        words,
        env: [...jobEnv.filter((one) => /^(?:DJANGO_SETTINGS_MODULE|PYTHONPATH)=/.test(one)), ...env],
        folder: '',
      })),
  );
  const make = [...followed(commandsIn('make test'), folder.read)];
  return [...jobs, toxCommands(folder), noxCommands(folder), taskCommands(folder), make];
}

function toxCommands(folder: Folder): Command[] {
  const inProject = (...keys: string[]): unknown =>
    tomlAt(folder, 'tox.toml', ...keys) ?? tomlAt(folder, 'pyproject.toml', 'tool', 'tox', ...keys);
  const ini = folder.read('tox.ini') || String(inProject('legacy_tox_ini') ?? '');
  const section = ['testenv', 'testenv:test', 'testenv:tests'].find((one) => iniLines(ini, one, 'commands').length > 0);
  const [lines, table] = [
    (key: string): string[] => iniLines(ini, section ?? '', key),
    (key: string): unknown => inProject('env_run_base', key),
  ];
  const filled = (text: string): string =>
    text
      .replace(/\{(?:toxinidir|tox_root|env_?site_?packages_?dir)\}/g, '.')
      .replace(/\{env_?python\}/g, 'python')
      .replace(/\{env_?bin_?dir\}\/|\{posargs\}|\[\]/g, '')
      .replaceAll('{/}', '/')
      .replace(/\{(?:posargs|env:\w+):([^{}]*)\}/g, '$1');
  const wordsOf = (item: unknown): string[] =>
    typeof item === 'string' ? [item] : [(item as { default?: string[] })?.default ?? []].flat();
  const scripts = [
    // A line that is for some environments alone starts with their names.
    ...lines('commands').map((line) => filled(line.replace(/^(?:[\w!{},.-]+:\s+)?(?:- ?)?/, ''))),
    ...entriesOf(table('commands')).map(([, words]) =>
      quotedWords([words].flat().flatMap(wordsOf).map(String).map(filled)),
    ),
  ];
  const variables = [
    ...lines('set_?env').map((line) => /^(\w+)\s*=\s*(.*)/.exec(line)?.slice(1) ?? []),
    ...entriesOf(table('set_env')),
  ].flatMap(([name, value]) =>
    /^[A-Za-z_]\w*$/.test(name ?? '') && typeof value === 'string' && !filled(value).includes('{')
      ? `${name}=${shellQuote(filled(value))}`
      : [],
  );
  const start = posix.join(filled(lines('change_?dir')[0] ?? String(table('change_dir') ?? '.')), '.');
  const within = folder.files.some((file) => file.startsWith(`${start}/`)) ? start : '';
  return commandsIn(scripts.join('\n'), within).map((one) => ({ ...one, env: [...variables, ...one.env] }));
}

function quotedWords(words: string[]): string {
  return words
    .filter(Boolean)
    .map((word) => (/^[\w=./-]+$/.test(word) ? word : shellQuote(word)))
    .join(' ');
}

/** The strings that the session for tests gives to `run`, as far as they are written out. */
function noxCommands(folder: Folder): Command[] {
  const session =
    /^def (?:tests?|unit|pytest)\([\s\S]*?(?=^[\w@]|(?![\s\S]))/m.exec(folder.read('noxfile.py'))?.[0] ?? '';
  const calls = [...session.matchAll(/\.run\(((?:\s*(?:"[^"\n]*"|'[^'\n]*')\s*,?)+)/g)];
  const scripts = calls.map(([, list = '']) => quotedWords((list.match(/"[^"]*"|'[^']*'/g) ?? []).map(unquoted)));
  return commandsIn(scripts.join('\n'));
}

/** The `test` script of Hatch, PDM, Poe or taskipy. */
function taskCommands(folder: Folder): Command[] {
  const scripts = ['hatch.envs.default.scripts', 'hatch.envs.test.scripts', 'pdm.scripts', 'poe.tasks', 'taskipy.tasks']
    .flatMap((table) => tomlAt(folder, 'pyproject.toml', 'tool', ...table.split('.'), 'test') ?? [])
    .map((task) => String((task as { cmd?: unknown }).cmd ?? task).replace(/\{args:?([^{}]*)\}/g, '$1'));
  return commandsIn(scripts.join('\n'));
}

/** What a command installs: options as `install_for_tests` takes them, and packages by name alone. */
export function installedBy(command: Command): string[][] {
  const words = command.words.map(unquoted);
  const start = words.findIndex((word) => /^(?:install|sync|run)$/.test(word));
  const installer = words.slice(0, Math.max(start, 0)).map((word) => posix.basename(word));
  if (!installer.some((word) => /^(?:pip3?|uv|poetry|pdm)$/.test(word))) return [];
  const isPip = installer.some((word) => word.startsWith('pip')) && words[start] === 'install';
  const valued =
    /^(?:-[cfitp]|--(?:constraint|find-links|(?:extra-)?index-url|target|python|(?:no|only)-binary|upgrade-strategy|prefix|resolution))$/;
  const args = withoutOptions(words.slice(start + 1), undefined, valued).flatMap(
    (word) => /^(--[\w-]+)=(.*)|^(-r)(.+)/.exec(word)?.slice(1).filter(Boolean) ?? word,
  );
  const names = (option: string, list = ''): string[][] => (list.match(/[^\s,]+/g) ?? []).map((name) => [option, name]);
  return args
    .flatMap((word, index) => {
      const before = args[index - 1] ?? '';
      if (/^(?:--extras?|-E)$/.test(before)) return names('--extra', word);
      if (/^(?:--(?:only-)?group|-G)$/.test(before) || (before === '--with' && installer.includes('poetry')))
        return names('--group', word);
      if (!isPip) return [];
      if (/^(?:-r|--requirement)$/.test(before)) return [['-r', word]];
      if (word.startsWith('.')) return names('--extra', /^\.\/?\[(.*)\]$/.exec(word)?.[1]);
      const name = /^([A-Za-z][\w.-]*)(?:\[[\w,-]*\])?(?:\s*[<>=~!].*)?$/.exec(word)?.[1];
      return name && !/\.(?:whl|gz|zip)$/.test(name) ? [[name]] : [];
    })
    .filter((one) => /^\w[\w./-]*$/.test(one.at(-1) ?? ''));
}
