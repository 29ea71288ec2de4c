import { MAX_FINDINGS, scanRevision } from '../evidence/secret-scanner.js';
import type { Change } from '../git/diff.js';
import { readBlobs } from '../git/objects.js';
import type { Entry, Repository } from '../git/repository.js';
import type { SecretFinding } from '../model/formats.js';

/** A secret that a file already held on the base is not the candidate's doing. */
export async function addedSecrets(repository: Repository, changes: Change[]): Promise<SecretFinding[]> {
  const known = new Set(changes.map(({ before }) => before?.id));
  const bytesOf = async (entry: Entry | undefined): Promise<Buffer> =>
    (entry?.mode.startsWith('100') && (await readBlobs(repository, [entry.id]))[0]) || Buffer.alloc(0);
  const findings: SecretFinding[] = [];
  for (const { path, before, after } of changes) {
    if (!after || known.has(after.id) || findings.length >= MAX_FINDINGS) continue;
    const [older, newer] = await Promise.all([bytesOf(before), bytesOf(after)]);
    findings.push(...(await scanRevision({ path, newer, older })));
  }
  return findings;
}
