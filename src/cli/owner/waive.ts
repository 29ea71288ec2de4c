import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type WaiverKind, waiverFolder } from '../../admission/waivers.js';
import { findHome, type Home } from '../../config/home.js';
import { writeDurably } from '../../host/files.js';
import { sha256 } from '../../model/digest.js';
import { Refusal } from '../../model/errors.js';
import { statusOf } from '../../model/spec-record.js';
import { describeFinding } from '../../model/spec-text.js';
import { openStore } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { catchUp, knownSpec } from '../work/current.js';
import { type SigningOptions, signStatement } from './sign.js';

export async function waive(
  id: string,
  findingId: string,
  options: CommonOptions & SigningOptions & { reason: string },
): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  await catchUp(home, store);
  const { contested, state, inbox } = knownSpec(store, id);
  const open = state === 'blocked' ? contested : [];
  const finding = open.find((one) => one.id === findingId);
  if (!finding || !inbox.sha256) {
    throw new Refusal(`${id} has no contested finding ${findingId}.`, {
      fix:
        open.length > 0
          ? `These await you: ${open.map(describeFinding).join('; ')}`
          : 'Only a blocker that the agents could not settle can be waived. Nothing waives a test.',
    });
  }

  note(describeFinding(finding));
  if (finding.observed) note(`Observed: ${finding.observed}`);
  if (finding.reproduce) note(`Its command: ${finding.reproduce}`);
  const claims = { spec: id, sha256: inbox.sha256, finding, reason: options.reason };
  const { signed, signer } = await signStatement(home, 'waiver', claims, options);
  await keepWaiver(home, id, 'waiver', finding, signed);
  store.apply(id, { type: 'waived', finding: finding.id });

  const record = knownSpec(store, id);
  if (options.json) printJson(statusOf(record));
  else print(`Waived ${finding.id} as ${signer}. ${id} is ${record.state}.`);
}

/** The file is named by a hash of what it is `about`, since an agent chose that text. */
export async function keepWaiver(
  home: Home,
  id: string,
  kind: WaiverKind,
  about: unknown,
  signed: Buffer,
): Promise<void> {
  const folder = waiverFolder(home, id);
  await mkdir(folder, { recursive: true });
  await writeDurably(join(folder, `${sha256(JSON.stringify(about)).slice(0, 16)}.${kind}`), signed);
}
