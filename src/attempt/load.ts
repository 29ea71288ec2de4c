import { statSync } from 'node:fs';
import { join } from 'node:path';
import { knownSecrets } from '../agents/secrets.js';
import { parseLaunchedSpec } from '../config/spec.js';
import { attemptDir, openEvidence } from '../evidence/folder.js';
import { secretsUnder } from '../evidence/masked-policy.js';
import { readIfPresent } from '../host/files.js';
import type { Runtime } from '../jobs/runtime.js';
import { sha256 } from '../model/digest.js';
import type { Entry } from '../model/events.js';
import type { Policy } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import { orThrow, parseFormat } from '../model/validate.js';
import type { Launched } from './context.js';
import { type AttemptSettings, sameAgentsAndSandbox } from './settings.js';

/**
 * Reads a spec's open attempt back. It is `lost` where the home lacks something that the journal vouches for, as after
 * the restore of a copy that was taken while it ran.
 */
export async function loadAttempt(
  { home, store, config, repository }: Runtime,
  id: string,
  frozen: AttemptSettings | undefined,
): Promise<(Launched & { policy: Policy }) | { lost: string }> {
  const { data } = store.last({ subject: specSubject(id), type: 'attempt_started' }) as Entry<'attempt_started'>;
  const secrets = await knownSecrets(config);
  if (frozen && !sameAgentsAndSandbox(frozen, config)) secrets.push(...(await knownSecrets({ ...config, ...frozen })));
  const dir = attemptDir(home, id, data.attempt);
  const lost = (what: string): { lost: string } => ({
    lost: `Attempt ${data.attempt} is lost: ${what} is gone, or is not as the journal has it.`,
  });

  const read = (name: string): Promise<Buffer | undefined> => readIfPresent(join(dir, name));
  const text = await read('launch.json');
  if (!text || sha256(text) !== data.launch_sha256) return lost(`${dir}/launch.json`);
  const launch = orThrow(parseFormat('launch', String(text)), 'launch.json');
  const files = new Map<string, Buffer>();
  for (const [name, hash] of Object.entries(launch.files)) {
    const content = await read(name);
    if (!content || sha256(content) !== hash) return lost(`${dir}/${name}`);
    files.set(name, content);
  }

  const progress = store.progress(id);
  for (const [name, size] of Object.entries(progress.files)) {
    // A log may have grown since.
    if ((statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? -1) < size) return lost(`${dir}/${name}`);
  }
  const objects = progress.rounds.flatMap(({ round, candidate }) => {
    const imported = progress.resultOf(`import-${round}`)?.imported;
    return candidate ?? (imported && 'tree' in imported ? imported.tree : []);
  });
  for (const object of [launch.base, ...objects]) {
    if (!(await repository.reader.read(object))) return lost(`${object} in ${home.mirror}`);
  }

  const policy = orThrow(parseFormat('policy', String(files.get('policy.json'))), 'policy.json');
  const evidence = openEvidence(dir, secretsUnder(policy, [...new Set(secrets)]));
  return { launch, evidence, policy, spec: parseLaunchedSpec(files.get('spec') as Buffer, launch) };
}
