import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { keyId } from '../evidence/keys.js';
import { importBundle } from '../git/bundle.js';
import { openRepository, type Repository } from '../git/repository.js';
import { Refusal } from '../model/errors.js';
import { Report, type Verification } from './report.js';
import { withScratch } from './scratch.js';
import { nameOf, type SealedAttempt } from './sealed-attempt.js';
import { ATTEMPT_FOLDER, BASE_BUNDLE, DEFAULT_MAX_BYTES, unpack } from './unpack.js';
import { type Trust, verifyAttempt } from './verify-attempt.js';

export interface ExportCheck extends Trust {
  maxBytes?: number;
}

export interface OpenedExport {
  verification: Verification;
  /** Set where it verifies. */
  contents?: { attempt: SealedAttempt; repository: Repository };
}

/** Unpacks and verifies an export. What `use` is given lasts until it ends. */
export function withExport<T>(
  file: string,
  { key, signers, maxBytes = DEFAULT_MAX_BYTES }: ExportCheck,
  use: (opened: OpenedExport) => T | Promise<T>,
): Promise<T> {
  return withScratch(async (scratch) => {
    const report = new Report(keyId(key));
    const into = join(scratch, 'files');
    const manifest = await unpack({ file, into, key, maxBytes }, report.about('export'));
    if (!manifest) return use({ verification: report.finish() });

    const repository = await openRepository({
      mirror: join(scratch, 'mirror.git'),
      objectFormat: manifest.object_format,
    });
    const admit = async (path: string, commit: string): Promise<void> => {
      const held = await importBundle(repository, createReadStream(join(into, path)), { maxBytes });
      if (held !== commit) throw new Refusal(`${path} holds ${held}, not ${commit}.`);
    };
    const filled = async ({ launch, result }: SealedAttempt): Promise<Repository> => {
      await admit(BASE_BUNDLE, launch.base);
      for (const { round, grade } of result.rounds) {
        if (grade) await admit(`${ATTEMPT_FOLDER}/round-${round}/candidate.bundle`, grade.candidate);
      }
      return repository;
    };
    const complain = report.about(nameOf(manifest));
    const attempt = await verifyAttempt(
      { dir: join(into, ATTEMPT_FOLDER), key, signers, repository: filled },
      complain,
    );
    if (attempt && (nameOf(attempt.launch) !== nameOf(manifest) || attempt.launch.home !== manifest.home)) {
      complain('verdict', `The export holds ${nameOf(attempt.launch)} of the home ${attempt.launch.home} instead.`);
    }
    report.attempts = 1;
    const verification = report.finish();
    return use({ verification, contents: attempt && verification.ok ? { attempt, repository } : undefined });
  });
}
