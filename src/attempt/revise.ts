import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { feedbackGateOf, feedbackProblem } from '../admission/feedback.js';
import { currentBase } from '../delivery/base.js';
import { demandReplaceable, replaceable } from '../delivery/branch.js';
import { attemptDir } from '../evidence/folder.js';
import type { Runtime } from '../jobs/runtime.js';
import { Refusal } from '../model/errors.js';
import type { OwnerFeedback, Seed } from '../model/formats.js';
import type { SpecRecord } from '../model/spec-record.js';
import { demandRevisable } from '../model/spec-state.js';
import { forFeedback } from '../model/spec-text.js';
import { orThrow, parseFormat } from '../model/validate.js';
import type { Admitted } from './authority.js';
import { admit } from './authority.js';
import { latestWork } from './latest-work.js';

/** A prompt holds all the feedback on a spec, and so does the journal. */
export const MAX_FEEDBACK = 32_000;

/** The spec as it is authorized now, if the owner's feedback could set a worker going on it. */
export async function admitForFeedback(runtime: Runtime, record: SpecRecord): Promise<Admitted> {
  demandRevisable(record);
  await demandReplaceable(runtime.repository, record.id, replaceable(record));
  const { entry, admitted } = await admit(
    runtime,
    record.inbox.file,
    async () => (await currentBase(runtime)).commit,
    record.budget.sha256 ?? undefined,
  );
  if (admitted && admitted.sha256 === (record.open?.sha256 ?? record.inbox.sha256)) return admitted;
  throw new Refusal(`${record.id} may not run. ${entry.reason ?? 'Its file was edited, or is gone from the inbox.'}`);
}

/** Has a worker go on from the spec's latest work with this feedback. A worker that is running is interrupted for it. */
export async function giveFeedback(
  runtime: Runtime,
  id: string,
  sha256: string,
  feedback: Omit<OwnerFeedback, 'at'>,
): Promise<void> {
  const { store } = runtime;
  for (let given = false; !given; ) {
    const record = store.spec(id) as SpecRecord;
    if (record.open) await demandHeeded(runtime, record, feedback);
    const seed = record.open ? undefined : await seedOf(runtime, record);
    // An attempt may have begun or ended while its work was being read.
    given = store.transaction(() => {
      const now = store.spec(id);
      if (now?.budget.sha256 !== sha256)
        throw new Refusal(`${id} was edited meanwhile.`, { fix: 'Give the feedback again.' });
      const unchanged = now.attempts === record.attempts && Boolean(now.open) === Boolean(record.open);
      return unchanged && Boolean(store.apply(id, { type: 'revised', ...feedback, seed }));
    });
  }
}

/** An open attempt keeps the authority and the signers of its launch, and would drop feedback that they do not cover. */
async function demandHeeded(
  { home }: Runtime,
  { id, attempts }: SpecRecord,
  feedback: Omit<OwnerFeedback, 'at'>,
): Promise<void> {
  const read = (name: string): Promise<Buffer> => readFile(join(attemptDir(home, id, attempts), name));
  const launch = orThrow(parseFormat('launch', String(await read('launch.json'))), 'launch.json');
  const problem = await feedbackProblem(feedback, feedbackGateOf(launch, await read('allowed_signers')));
  if (problem)
    throw new Refusal(`For the attempt of ${id} that is running, the feedback ${problem}.`, {
      fix: 'Give it with the --key of a signer who was allowed when that attempt began, or once it has ended.',
    });
}

async function seedOf(runtime: Runtime, record: SpecRecord): Promise<Seed | undefined> {
  const { state, seed, author } = record;
  // A spec that is queued already has its start, which is the base where the last work cheated.
  const hasStart = state === 'queued' || state === 'waiting' || seed?.kind === 'submitted';
  const work = (hasStart ? undefined : await latestWork(runtime, record)) ?? seed;
  if (!work) return undefined;
  const { base, commit } = work;
  // The seed may be older than the work, and then its failure and its proof are not this work's.
  const kept = seed?.commit === commit ? seed : { findings: seed?.findings };
  return { ...kept, ...forFeedback(seed), base, commit, author: seed?.author ?? author ?? undefined };
}
