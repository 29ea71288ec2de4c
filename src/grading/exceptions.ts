import type { Change } from '../git/diff.js';
import { changeDigest } from '../git/hunks.js';
import type { Exception } from '../model/formats.js';
import { escapeGlob } from '../model/globs.js';
import type { JudgeContext } from './context.js';
import { ownerPath } from './paths.js';

/** Names what the change does to these files; for `proof`, to all files. */
export async function exceptionFor(
  { repository }: JudgeContext,
  changes: Change[],
  { kind, paths }: Omit<Exception, 'digest'>,
): Promise<Exception> {
  const covered = kind === 'proof' ? changes : changes.filter(({ path }) => paths.includes(path));
  return { kind, paths, digest: await changeDigest(repository, covered) };
}

/** What the owner has signed, as far as this change still holds the very content. */
export async function acceptedIn(judging: JudgeContext, changes: Change[]): Promise<Exception[]> {
  const accepted: Exception[] = [];
  for (const signed of judging.signed ?? []) {
    if ((await exceptionFor(judging, changes, signed)).digest === signed.digest) accepted.push(signed);
  }
  return accepted;
}

export function pathsOf(exceptions: Exception[], wanted: Exception['kind']): string[] {
  return exceptions.flatMap(({ kind, paths }) => (kind === wanted ? paths : []));
}

/** Judges as if the spec's `may_change` named these files too. */
export function allowing<Judging extends Pick<JudgeContext, 'spec' | 'policy'>>(
  judging: Judging,
  paths: string[],
): Judging {
  if (paths.length === 0) return judging;
  const { spec, policy } = judging;
  const may_change = [...(spec.may_change ?? []), ...paths.map((path) => escapeGlob(ownerPath(policy, path)))];
  return { ...judging, spec: { ...spec, may_change } };
}
