import { posix } from 'node:path';
import { listFiles } from '../git/diff.js';
import { runCommand } from '../grading/command.js';
import { type RunContext, readerOf } from '../grading/context.js';
import { generatedBy, ownerPath, within } from '../grading/paths.js';
import { escapeGlob } from '../model/globs.js';
import { shellQuote } from '../model/text.js';

/**
 * Globs for the tracked files that the build writes, with `drift`, those that it changed. One that it writes as it was
 * looks harmless on the base, and then drifts for every change to its source.
 */
export async function generatedGlobs(context: RunContext, drift: string[]): Promise<string[]> {
  const { bench, prepared } = context;
  const { policy, repository } = bench;
  // A file system's clock may be as coarse as a scheduler's tick.
  const command = `stamp=$(mktemp); sleep 0.05; sh -c ${shellQuote(policy.build ?? '')} >&2
git ls-files -z | xargs -0 -r sh -c 'for file; do [ ! "$file" -nt "$0" ] || printf "%s\\0" "$file"; done' "$stamp"`;
  const place = { ...context, bench: { ...bench, policy: { ...policy, build: undefined } } };
  const order = { name: 'build', commit: prepared.base, command, limitMs: 2 ** 31 - 1 };
  const [check] = (await runCommand(place, order)).checks;
  const listing = check ? String(await readerOf(context)(check.stdout)) : '';
  const isListed = generatedBy(policy);
  const paths = [...drift, ...listing.split('\0').flatMap((path) => (path ? posix.join(policy.folder, path) : []))];
  const written = new Set(paths.filter((path) => !isListed(path)));

  // A folder that is all the build's stands for its files. A test must be listed by its own path.
  const isTest = within(policy, policy.tests);
  const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  const others = (await listFiles(repository, prepared.base)).filter((path) => !written.has(path) || isTest(path));
  const shared = new Set([...foldersOf(`${policy.folder}/`), ...others.flatMap(foldersOf)]);
  const globOf = (path: string): string => {
    const folder = foldersOf(path).find((one) => !shared.has(one));
    return folder ? `${escapeGlob(ownerPath(policy, folder))}/**` : escapeGlob(ownerPath(policy, path));
  };
  return [...new Set([...written].sort().map(globOf))];
}
