import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readSpecBytes } from '../../admission/inbox.js';
import { SPEC_DEFAULTS } from '../../config/markdown-spec.js';
import { specText } from '../../config/typed/write.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { readIfPresent, writeDurably } from '../../host/files.js';
import { freeId } from '../../intake/source.js';
import type { Runtime } from '../../jobs/runtime.js';
import { sha256 } from '../../model/digest.js';
import { Refusal } from '../../model/errors.js';
import type { Spec } from '../../model/formats.js';
import { refuseSecrets } from '../../threads/turn.js';
import { type Inspected, inspectFile } from '../owner/inspect.js';

export type GivenSpec = Omit<Spec, keyof typeof SPEC_DEFAULTS> & Partial<Spec>;

/** The spec as the gates would read it. What is wrong with it is thrown. */
export async function checkSpec(runtime: Runtime, given: GivenSpec): Promise<Inspected> {
  await refuseSecrets(runtime, given);
  const spec = { ...given, risk: given.risk ?? SPEC_DEFAULTS.risk, scope: given.scope ?? [...SPEC_DEFAULTS.scope] };
  return inspectFile(readSpecBytes(Buffer.from(specText(spec)), `${given.id}.yaml`, 'spec'), 'spec', runtime);
}

/** Puts a spec in the inbox, unsigned. It replaces only an agent's own draft that nobody has edited, signed or run. */
export async function draftSpec(runtime: Runtime, given: GivenSpec): Promise<Inspected> {
  const { home, store } = runtime;
  const inspected = await checkSpec(runtime, given);
  const { id } = inspected.spec;
  const [file, mark] = [join(home.inbox, `${id}.yaml`), `agent-draft:${id}`];
  const held = await readIfPresent(file);
  const isOwn =
    held &&
    sha256(held) === store.mark(mark) &&
    !existsSync(`${file}.approval`) &&
    store.spec(id)?.state === 'unapproved';
  const free = freeId(runtime, id);
  if (!isOwn && free !== id) throw new Refusal(`The id ${id} is taken.`, { fix: `Use another, such as ${free}.` });
  await writeDurably(file, inspected.bytes);
  store.setMark(mark, inspected.sha256);
  await refreshInbox(runtime);
  settle(store);
  return inspected;
}
