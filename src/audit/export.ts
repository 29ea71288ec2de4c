import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Pack, pack } from 'tar-stream';
import type { Home } from '../config/home.js';
import { attemptDir } from '../evidence/folder.js';
import { hashFile, listFolder } from '../evidence/hashes.js';
import { signingKey } from '../evidence/keys.js';
import { ATTESTATION_FILE, attest } from '../evidence/statement.js';
import { bundleOf } from '../git/bundle.js';
import { openRepository } from '../git/repository.js';
import { hasCode, InputError, messageOf } from '../model/errors.js';
import type { ExportManifest } from '../model/formats.js';
import { openVerified } from './open-verified.js';
import { withScratch } from './scratch.js';
import { ATTEMPT_FOLDER, BASE_BUNDLE, MANIFEST_FILE, PUBLIC_KEY_FILE } from './unpack.js';

export interface Exported {
  file: string;
  bytes: number;
  sha256: string;
  /** How many hidden tests and checks anyone who gets the file can read. */
  hidden: number;
}

/** Writes one tar file with an attempt's evidence and the base's history. Only evidence that verifies is signed. */
export async function exportAttempt(home: Home, spec: string, attempt: number, file: string): Promise<Exported> {
  const sealed = await openVerified(home, spec, attempt);
  const repository = await openRepository({ mirror: home.mirror });
  const dir = attemptDir(home, spec, attempt);
  await withScratch(async (scratch) => {
    const bundle = join(scratch, BASE_BUNDLE);
    await pipeline(await bundleOf(repository, { commit: sealed.launch.base }), createWriteStream(bundle));
    const members: [name: string, source: string][] = [
      [PUBLIC_KEY_FILE, home.evidencePub],
      ...listFolder(dir).files.map((path): [string, string] => [`${ATTEMPT_FOLDER}/${path}`, join(dir, path)]),
      [BASE_BUNDLE, bundle],
    ];
    const manifest: ExportManifest = {
      version: 1,
      home: home.id,
      spec,
      attempt,
      exported_at: new Date().toISOString(),
      object_format: repository.objectFormat,
      sizes: Object.fromEntries(members.map(([name, source]) => [name, statSync(source).size])),
      files: Object.fromEntries(members.map(([name, source]) => [name, hashFile(source)])),
    };
    const name = `${ATTEMPT_FOLDER}/${ATTESTATION_FILE}`;
    const subject = [{ name, digest: { sha256: manifest.files[name] as string } }];
    await writeArchive(file, async (archive) => {
      archive.entry({ name: MANIFEST_FILE }, attest('export', subject, manifest, signingKey(home)));
      for (const [member, source] of members) {
        await pipeline(createReadStream(source), archive.entry({ name: member, size: manifest.sizes[member] }));
      }
    });
  });
  const hidden = [...(sealed.spec.tests ?? []), ...(sealed.spec.checks ?? [])].filter((one) => one.hidden).length;
  return { file, bytes: statSync(file).size, sha256: hashFile(file), hidden };
}

/** The file appears whole or not at all. */
async function writeArchive(file: string, fill: (archive: Pack) => Promise<void>): Promise<void> {
  const draft = `${file}.${randomUUID().slice(0, 8)}.tmp`;
  const archive = pack();
  try {
    await Promise.all([
      pipeline(archive, createWriteStream(draft, { mode: 0o600, flush: true })),
      fill(archive).then(() => archive.finalize()),
    ]);
    await rename(draft, file);
  } catch (error) {
    archive.destroy();
    await rm(draft, { force: true }).catch(() => undefined);
    if (!hasCode(error, 'ENOENT', 'EACCES', 'EISDIR', 'ENOTDIR', 'EROFS')) throw error;
    throw new InputError(`${file} cannot be written: ${messageOf(error).split(',')[0]}.`, {
      fix: 'Give -o a file in a folder that you can write to.',
    });
  }
}
