import { currentBase } from '../delivery/base.js';
import { importOwnerCommit } from '../git/base.js';
import { readCommit } from '../git/objects.js';
import { ownerOf, type Repository } from '../git/repository.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import { InputError } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import { isCodeChange } from './change.js';
import type { PassedOver } from './result.js';

export const DEFAULT_COUNT = 10;
/** The search ends after this many commits in a row that change no code. */
export const SEARCH_LIMIT = 500;

export interface PastCommit {
  commit: string;
  parent: string;
  subject: string;
}

export interface Selection {
  /** What the next attempt would start from. */
  base: string;
  /** Oldest first. */
  commits: PastCommit[];
  passedOver: { commit: string; why: PassedOver }[];
  hitSearchLimit: boolean;
}

export interface Wanted {
  /** `A..B`, or one commit. By default, the history of the base. */
  range?: string;
  last?: number;
}

interface Span {
  tip: string;
  /** Its history is left out. */
  since?: string;
}

/** The newest commits that changed code, along first parents. */
export async function selectCommits(
  runtime: Runtime,
  { range, last }: Wanted,
  signal: AbortSignal,
): Promise<Selection> {
  const { repository } = runtime;
  const base = (await currentBase(runtime)).commit;
  const span: Span = range === undefined ? { tip: base } : await resolveRange(repository, range);
  const isSingle = range !== undefined && !span.since && last === undefined;
  const count = last ?? (span.since ? Number.POSITIVE_INFINITY : DEFAULT_COUNT);
  const selection: Selection = { base, commits: [], passedOver: [], hitSearchLimit: false };
  let misses = 0;
  for await (const commit of firstParents(repository, span)) {
    signal.throwIfAborted();
    const { parents, message } = await readCommit(repository, commit);
    const [parent] = parents;
    if (!parent || !(await obtainCommit(repository, parent))) {
      selection.passedOver.push({ commit, why: parent ? 'shallow' : 'root' });
    } else if (await isCodeChange(benchOf(runtime), parent, commit)) {
      selection.commits.unshift({ commit, parent, subject: oneLine(message.split('\n', 1).join()) });
      misses = 0;
    } else {
      selection.passedOver.push({ commit, why: 'no_code' });
      selection.hitSearchLimit = ++misses === SEARCH_LIMIT;
    }
    if (isSingle || selection.commits.length === count || selection.hitSearchLimit) break;
  }
  return selection;
}

/** Each end is looked up as an object's name, so none can be read as an option. As in git, an empty end is HEAD. */
async function resolveRange(repository: Repository, range: string): Promise<Span> {
  const ends = range.split('..');
  if (range === '' || range.includes('...') || ends.length > 2) {
    throw new InputError(`"${oneLine(range)}" is neither a commit nor a range with two dots.`, {
      fix: 'Give one such as v1.0..main.',
    });
  }
  const ids: string[] = [];
  for (const end of ends) ids.unshift(await importOwnerCommit(repository, end || 'HEAD'));
  return { tip: ids[0] as string, since: ids[1] };
}

/** Newest first, and a page at a time, since few of a long history are wanted. */
async function* firstParents(repository: Repository, { tip, since }: Span): AsyncGenerator<string> {
  const options = ['--first-parent', `--max-count=${SEARCH_LIMIT}`];
  for (let next: string | undefined = tip; next && (await obtainCommit(repository, next)); ) {
    const listing: string = await repository.text(['rev-list', ...options, next, ...(since ? [`^${since}`] : [])]);
    if (!listing) return;
    const page = listing.split('\n');
    yield* page;
    next = (await readCommit(repository, page.at(-1) as string)).parents[0];
  }
}

/** The owner may have deepened a shallow clone since the mirror copied it. */
async function obtainCommit(repository: Repository, commit: string): Promise<boolean> {
  if (await repository.reader.read(commit)) return true;
  if (!(await ownerOf(repository).reader.read(commit))) return false;
  await importOwnerCommit(repository, commit);
  return true;
}
