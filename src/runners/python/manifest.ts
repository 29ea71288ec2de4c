import type { Folder } from '../project/folder.js';
import { tomlAt } from '../project/toml.js';

/** The lines of a value in Python's INI dialect, where an indented line continues a value. */
export function iniLines(text: string, section: string, key: string): string[] {
  const body = `\n${text}`.split(/\n(?=\[)/).find((part) => part.startsWith(`[${section}]`)) ?? '';
  const value = new RegExp(String.raw`^(?:${key})[ \t]*[=:](.*(?:\n(?:[ \t#;].*)?$)*)`, 'm').exec(body)?.[1] ?? '';
  return value
    .replace(/\\\n\s*/g, ' ')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => /^[^#;]/.test(line));
}

/** The words of one of pytest's settings. */
export function pytestSetting(folder: Folder, key: string): string[] {
  return [
    ...['pytest.ini', '.pytest.ini', 'tox.ini'].flatMap((file) => iniLines(folder.read(file), 'pytest', key)),
    ...iniLines(folder.read('setup.cfg'), 'tool:pytest', key),
    tomlAt(folder, 'pytest.toml', 'pytest', key),
    tomlAt(folder, 'pyproject.toml', 'tool', 'pytest', key),
    tomlAt(folder, 'pyproject.toml', 'tool', 'pytest', 'ini_options', key),
  ]
    .flat()
    .flatMap((value) => (typeof value === 'string' ? (value.match(/\S+/g) ?? []) : []));
}

/** A package's or a group's name, as installers compare them. */
export function normalised(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, '-');
}
