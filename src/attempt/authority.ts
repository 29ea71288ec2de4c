import { authorize } from '../admission/authorize.js';
import { authorizedFeedback } from '../admission/feedback.js';
import { readInboxFile } from '../admission/inbox.js';
import { whyUnpassable } from '../admission/unpassable.js';
import { type Entry, entriesAt, MODE } from '../git/objects.js';
import type { Runtime } from '../jobs/runtime.js';
import { explain } from '../model/errors.js';
import type { Spec } from '../model/formats.js';
import type { InboxEntry } from '../model/spec-events.js';

type Granted = Extract<Awaited<ReturnType<typeof authorize>>, { ok: true }>;

export interface Admitted extends Granted {
  name: string;
  bytes: Uint8Array;
  sha256: string;
  spec: Spec;
}

/**
 * What the inbox holds under a name right now, and whether it may run. The file is read once. `launched` is the hash
 * of an open attempt's spec: those bytes were found fit at launch, and now need only their authority.
 */
export async function admit(
  { home, config, store, repository }: Pick<Runtime, 'home' | 'config' | 'store' | 'repository'>,
  name: string,
  base: () => Promise<string>,
  launched?: string,
): Promise<{ entry: InboxEntry; spec?: Spec; admitted?: Admitted }> {
  const file = await readInboxFile(home, name);
  const unread = { file: name, sha256: null, goal: null, depends_on: [] };
  if (!file) return { entry: { ...unread, status: 'removed', reason: null } };
  if (!('spec' in file)) return { entry: { ...unread, status: 'invalid', reason: file.problem } };

  const { spec, sha256 } = file;
  const existsInBase = async (paths: string[], fits: (entry: Entry) => boolean = Boolean): Promise<string[]> => {
    const { folder } = config.policy;
    const fromTop = (path: string): string => (folder ? `${folder}/${path}` : path);
    const entries = await entriesAt(repository, await base(), paths.map(fromTop));
    return paths.filter((path) => entries.has(fromTop(path)) && fits(entries.get(fromTop(path)) as Entry));
  };
  const policy = config.policy;
  const read = {
    file: name,
    sha256,
    goal: spec.goal,
    depends_on: spec.depends_on ?? [],
    ...(spec.worker && { worker: spec.worker }),
  };
  if (sha256 !== launched) {
    // A base that cannot be read is no fault of the spec's. The launch reports it, and then looks again.
    const foldersAmong = (paths: string[]): Promise<string[]> =>
      existsInBase(paths, ({ mode }) => mode === MODE.folder).catch(() => []);
    const unpassable = await whyUnpassable(file, policy, foldersAmong);
    const reason = file.problem ?? (unpassable && explain(unpassable));
    if (reason) return { spec, entry: { ...read, status: 'invalid', reason } };
  }
  const verdict = await authorize({ home, policy, name, sha256, spec, gate: 'launch', now: new Date(), existsInBase });
  if (!verdict.ok) {
    // A grant that has expired is a need of its own, however many specs it held.
    const expired = verdict.cause === 'expired' && !verdict.grant ? true : undefined;
    return { spec, entry: { ...read, status: 'unapproved', reason: verdict.reason, ...(expired && { expired }) } };
  }
  const record = store.spec(spec.id);
  // No agent is shown feedback that lacks authority, so a launch would do the work without it.
  if (sha256 !== launched && record?.feedback && record.budget.sha256 === sha256 && !record.open && !record.verdict) {
    const { allowedSigners, authority } = verdict;
    const gate = {
      allowedSigners,
      homeId: home.id,
      specId: spec.id,
      sha256,
      authority: authority.kind,
      at: new Date(),
    };
    if ((await authorizedFeedback(record.feedback, gate)).length < record.feedback.length) {
      const reason = `Some of its feedback has no valid signature. \`relay approve ${spec.id}\` shows and signs it; an edit to the spec drops it.`;
      return { spec, entry: { ...read, status: 'unapproved', reason } };
    }
  }
  return { spec, entry: { ...read, status: 'admitted', reason: null }, admitted: { ...verdict, ...file } };
}

/** The gate before launch and before delivery: the inbox still holds these very bytes, under a valid approval or grant. */
export async function readmit(
  runtime: Runtime,
  id: string,
  sha256: string,
  base: string,
): Promise<Admitted | InboxEntry> {
  const { store } = runtime;
  const known = store.spec(id)?.inbox as InboxEntry;
  // Only the inbox as a whole shows that two files claim one id.
  if (store.inbox.claiming(id).length > 1) return known;
  const { entry, spec, admitted } = await admit(runtime, known.file, async () => base, store.spec(id)?.open?.sha256);
  if (admitted?.sha256 === sha256) return admitted;
  const now: InboxEntry = spec && spec.id !== id ? { ...known, status: 'removed', sha256: null } : entry;
  store.apply(id, { type: 'sighted', ...now });
  return now;
}
