import { lstatSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type CiCommand, ciCommands, containerCommands, type ReadFile } from './ci.js';

/** Nobody writes settings this long. */
const MAX_READ_BYTES = 2 ** 20;

/** A project, or one package of it, as its files describe it. All of this is the repository's text, and none of it is run. */
export interface Folder {
  /** Within the project; empty for the project itself. */
  path: string;
  /** All that lie below it, relative to it. */
  files: string[];
  has(path: string): boolean;
  /** Empty for a file that is absent, a link, or huge. `..` leads as far as the top of the repository. */
  read(path: string): string;
  /** The text of this file here or in the nearest folder above, as tools find their version files. */
  readNearest(name: string): string;
  /** What CI runs in this folder. */
  ci: CiCommand[];
  /** What CI runs anywhere in the repository. */
  allCi: CiCommand[];
  /** What a dev container runs in this folder. */
  container: CiCommand[];
  /** The project, where this is a folder below it. */
  project?: Folder;
  below(path: string): Folder;
}

/** `files` are those of the working tree `repo`, and the project is `folder` within it. */
export function openProject(repo: string, files: string[], folder = ''): Folder {
  const known = new Set(files);
  const read: ReadFile = (path) => {
    const stats = known.has(path) ? lstatSync(join(repo, path), { throwIfNoEntry: false }) : undefined;
    if (!stats?.isFile() || stats.size > MAX_READ_BYTES) return '';
    return new TextDecoder().decode(readFileSync(join(repo, path))).replace(/\r\n?/g, '\n');
  };
  const [allCi, container] = [ciCommands(files, read), containerCommands(files, read)];
  const nearest = (from: string, name: string): string =>
    read(posix.join(from, name)) || (posix.join(from, '.') === '.' ? '' : nearest(posix.dirname(from), name));

  const open = (path: string, project?: Folder): Folder => {
    const fromTop = posix.join(folder, path).replace(/^\.$/, '');
    const prefix = fromTop && `${fromTop}/`;
    const isHere = (command: CiCommand): boolean => command.folder === fromTop;
    const opened: Folder = {
      path,
      files: files.flatMap((file) => (file.startsWith(prefix) ? file.slice(prefix.length) : [])),
      has: (file) => known.has(posix.join(fromTop, file)),
      read: (file) => read(posix.join(fromTop, file)),
      readNearest: (name) => nearest(fromTop, name),
      ci: allCi.filter(isHere),
      allCi,
      container: container.filter(isHere),
      project,
      below: (inner) => (inner ? open(posix.join(path, inner), project ?? opened) : opened),
    };
    return opened;
  };
  return open('');
}
