import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseSpec } from '../config/spec.js';
import { specText } from '../config/typed/write.js';
import { currentBase } from '../delivery/base.js';
import { writeDurably } from '../host/files.js';
import type { Runtime } from '../jobs/runtime.js';
import { redactorFor } from '../jobs/session.js';
import type { DraftTerms } from '../model/config.js';
import { InputError } from '../model/errors.js';
import type { SpecState } from '../model/spec-record.js';
import { findPlan, record } from '../planning/journal.js';
import { MAX_REQUEST_BYTES } from '../planning/request.js';
import { freeId, type Source } from './source.js';

/** Where the work on a source stands. `gone`: its draft was cancelled, or deleted. */
export type Standing = SpecState | 'drafting' | 'undrafted' | 'gone';

export function standingOf({ home, store }: Pick<Runtime, 'home' | 'store'>, id: string): Standing {
  const spec = store.spec(id);
  if (spec) return spec.state;
  if (existsSync(join(home.inbox, `${id}.yaml`))) return 'unapproved';
  const plan = findPlan(store, id);
  if (plan?.phase !== 'planning') return 'gone';
  return plan.waiting ? 'undrafted' : 'drafting';
}

/** The id under which a source was last taken. */
export function takenAs({ store }: Pick<Runtime, 'store'>, subject: string): string | undefined {
  return store.entries({ subject, type: 'taken' }).findLast(({ data }) => data.spec)?.data.spec;
}

export function isTooLong({ text }: Source): boolean {
  return Buffer.byteLength(text) > MAX_REQUEST_BYTES;
}

export function demandShort(source: Source): void {
  if (!isTooLong(source)) return;
  throw new InputError(`${source.id} has more than ${MAX_REQUEST_BYTES} bytes of text.`, {
    fix: 'Write its spec by hand, with `relay new ID`.',
  });
}

/** Writes a source into the inbox as it is, unsigned. Gives the spec's id. */
export async function takeAsItIs(runtime: Runtime, source: Source, terms: DraftTerms): Promise<string> {
  const { home, store, config } = runtime;
  const redact = await redactorFor(config);
  const [id, goal] = [freeId(runtime, source.id), redact(source.goal)];
  const done =
    source.done.length > 0 ? source.done.map(redact) : [`This is done, as the context describes it: ${goal}`];
  const text = specText({ id, goal, done, ...terms, context: redact(source.text) });
  parseSpec(Buffer.from(text), id);
  // Journalled first: a source whose file never came counts as gone, and is taken again.
  store.append(source.subject, 'taken', { spec: id });
  await writeDurably(join(home.inbox, `${id}.yaml`), text);
  return id;
}

/** Asks the planner for a spec with tests. Gives the id of both the plan and its spec. */
export async function takeForDrafting(
  runtime: Runtime,
  source: Source,
  { risk, scope }: DraftTerms,
  labelling?: number,
): Promise<string> {
  const { store, config } = runtime;
  const request = (await redactorFor(config))(source.text);
  const { commit: base } = await currentBase(runtime);
  return store.transaction(() => {
    const id = freeId(runtime, source.id);
    store.append(source.subject, 'taken', { spec: id, labelling });
    return record(store, id, { type: 'plan_requested', request, base, terms: { risk, scope } }).id;
  });
}
