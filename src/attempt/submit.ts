import { currentBase } from '../delivery/base.js';
import { importOwnerCommit, mergeBase } from '../git/base.js';
import type { Runtime } from '../jobs/runtime.js';
import { InputError, Refusal } from '../model/errors.js';
import type { Author } from '../model/formats.js';
import type { SpecRecord } from '../model/spec-record.js';
import { provenanceProblem } from '../review/provenance.js';

/** Queues a commit of the owner's repository as the spec's next attempt. No worker will touch it. */
export async function submitWork(
  runtime: Runtime,
  record: SpecRecord,
  revision: string,
  author: Author,
): Promise<void> {
  const { config, repository, store } = runtime;
  const { id, inbox, open } = record;
  if (inbox.status !== 'admitted') throw new Refusal(`${id} may not run. ${inbox.reason ?? 'It is not in the inbox.'}`);
  if (open) throw new Refusal(`${id} has an attempt under way.`, { fix: `Run \`relay cancel ${id}\` first.` });
  const problem = provenanceProblem(author, config.reviewer);
  if (problem) throw new Refusal(problem, { fix: 'Name the model with --author-model.' });

  const commit = await importOwnerCommit(repository, revision);
  const tip = await currentBase(runtime);
  const base = await mergeBase(repository, tip.commit, commit);
  if (!base)
    throw new InputError(`${revision} shares no history with ${tip.branch}.`, { fix: `Rebase it onto ${tip.branch}.` });
  store.apply(id, {
    type: 'reseeded',
    seed: { kind: 'submitted', base, commit, author },
    reason: `${revision} was submitted.`,
  });
}
