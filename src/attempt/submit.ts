import { currentBase } from '../delivery/base.js';
import { branchOf } from '../delivery/branch.js';
import { joinMessages } from '../delivery/commit-message.js';
import { commitsIn } from '../delivery/history.js';
import { openForge } from '../delivery/open.js';
import { importOwnerCommit, mergeBase } from '../git/base.js';
import { checkedOutRefusal, isCheckedOut } from '../git/branches.js';
import type { Commit } from '../git/objects.js';
import { readCommit } from '../git/objects.js';
import { isObjectId } from '../git/store.js';
import type { Runtime } from '../jobs/runtime.js';
import { InputError, Refusal } from '../model/errors.js';
import type { Author } from '../model/formats.js';
import type { SpecRecord } from '../model/spec-record.js';
import { provenanceProblem } from '../review/provenance.js';
import { unfinishedMessage } from './latest-work.js';

const MAX_MESSAGES = 100;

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

  const branch = branchOf(id);
  const commit = await importWork(runtime, branch, revision);
  const tip = await currentBase(runtime);
  const base = await mergeBase(repository, tip.commit, commit);
  if (!base)
    throw new InputError(`${revision} shares no history with ${tip.branch}.`, { fix: `Rebase it onto ${tip.branch}.` });
  if (await isCheckedOut(repository, branch)) throw await checkedOutRefusal(repository, branch);
  store.apply(id, {
    type: 'reseeded',
    seed: {
      kind: 'submitted',
      base,
      commit,
      author: { ...author, ...(await authorshipOf(runtime, record, base, commit)) },
    },
    reason: `${revision} was submitted.`,
  });
}

/** A commit that someone pushed to the spec's branch may be on the forge alone. */
async function importWork(runtime: Runtime, branch: string, revision: string): Promise<string> {
  const { config, repository } = runtime;
  if (config.forge.kind === 'none' || !isObjectId(revision)) return importOwnerCommit(repository, revision);
  const [pushed] = await (await openForge(runtime)).tips(branch);
  return pushed === revision ? pushed : importOwnerCommit(repository, revision);
}

/** The work lands as one commit, by the author of the first that Relay did not make, with the messages of them all. */
async function authorshipOf({ repository }: Runtime, { id }: SpecRecord, base: string, tip: string): Promise<Author> {
  const range = (
    await commitsIn(repository, ['--no-merges', `--max-count=${MAX_MESSAGES}`, tip, `^${base}`])
  ).reverse();
  const commits = await Promise.all(range.map((one) => readCommit(repository, one.id)));
  // Relay's own commit, taken or delivered, has the trailer. It leads only where it is all that there is.
  const isRelays = ({ message }: Commit): boolean => commits.length > 1 && message.includes(`\nRelay-Spec: ${id}\n`);
  const own = commits.filter((commit) => !isRelays(commit));
  const [first] = own;
  if (!first) return {};
  const person = ({ author }: Commit): string => author.replace(/ \S+ \S+$/, '');
  const others = [...new Set(own.map(person))].slice(1).map((one) => `Co-authored-by: ${one}`);
  const described = commits.filter((commit) => isRelays(commit) && commit.message.trim() !== unfinishedMessage(id));
  const messages = [...own, ...described].map(({ message }) => message);
  return { identity: first.author, message: joinMessages(messages, others) };
}
