import { posix } from 'node:path';
import type { Change } from '../git/diff.js';
import { MODE, textPath } from '../git/tree.js';
import type { Derivation, Policy } from '../model/formats.js';
import { matcher } from '../model/globs.js';

/** Stands in `reads` for the checked-out commit and its tags, which `git describe` reads. */
export const GIT_STATE = '.git';

/** Where third parties' packages are installed. clear-setup.sh keeps the same folders. */
const PACKAGES = /(^|\/)(node_modules|\.?venv)\/$/;

export function isFolder(read: string): boolean {
  return posix.basename(read) === '.';
}

/** Matches paths from the top of the repository with globs of the policy's. */
export function inProject({ folder }: Policy, globs: string[]): (path: string) => boolean {
  const matches = matcher(globs);
  return (path) => matches(posix.relative(`/${folder}`, `/${path}`));
}

/**
 * The project's own files that setup read, from what watch-setup.sh saw. Undefined if setup derives nothing from them,
 * as with an `npm ci` that reads only its lockfile. Without `reads`, it could not be watched.
 */
export function readsOf(policy: Policy, seen: string[], outputs: string[]): Pick<Derivation, 'reads'> | undefined {
  if (seen.length === 0) return {};
  const madeFiles = outputs.some((path) => !PACKAGES.test(path));
  const isInput = inProject(policy, policy.setup_inputs);
  const reads = seen.filter((path) => !/(^|\/)\.git(\/|ignore$|attributes$|modules$)|\/$/.test(path) && !isInput(path));
  if (seen.includes('.git/packed-refs')) reads.push(GIT_STATE);
  if (reads.length > 0) return { reads: reads.sort() };
  // An index of a folder is made from names alone. Each folder is given as its `.` entry.
  const folders = seen.filter((path) => path.endsWith('/') && path !== './.git/').map((path) => `${path.slice(2)}.`);
  return madeFiles && folders.length > 0 ? { reads: folders } : undefined;
}

/** Whether setup could make something else after these changes. */
export function isOutdated(policy: Policy, { reads, offline }: Derivation, changes: Change[]): boolean {
  if (!reads) return true;
  const [files, folders] = [new Set(reads), new Set(reads.map((path) => posix.dirname(path)))];
  const isBesideRead = (path: string): boolean => {
    const folder = posix.dirname(path);
    return folders.has(folder) || (posix.dirname(folder) !== '.' && isBesideRead(folder));
  };
  const readsFiles = reads.some((path) => !isFolder(path));
  const isTest = inProject(policy, policy.tests);
  // Setup may have asked whether a file exists, or followed a link, which leaves no trace. That doubt is not worth a whole install.
  const doubts = (path: string): boolean => offline && readsFiles && !isTest(path);
  return (
    (offline && files.has(GIT_STATE)) ||
    changes.some(({ path: raw, before, after }) => {
      const path = textPath(raw);
      if (files.has(path) || posix.basename(path) === '.gitattributes') return true;
      return (before?.mode !== after?.mode || after?.mode === MODE.link) && (doubts(path) || isBesideRead(path));
    })
  );
}
