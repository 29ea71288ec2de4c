import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { findHome } from '../../config/home.js';
import { draftTerms, readLabel } from '../../config/sections.js';
import { flagPlace } from '../../config/typed/read.js';
import { decodeText } from '../../config/typed/source.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { fetchIssue, fetchLabelled } from '../../intake/fetch.js';
import { listSources, type Source } from '../../intake/source.js';
import { demandShort, type Standing, standingOf, takeAsItIs, takeForDrafting, takenAs } from '../../intake/take.js';
import { followJob } from '../../jobs/follow.js';
import { type Runtime, withRuntime } from '../../jobs/runtime.js';
import { InputError } from '../../model/errors.js';
import type { Risk } from '../../model/formats.js';
import type { RedTests } from '../../model/plan.js';
import { counted, oneLine } from '../../model/text.js';
import { planJob } from '../../planning/job.js';
import { findPlan } from '../../planning/journal.js';
import { summaryOf } from '../../planning/summary.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { redLines } from '../owner/inspect.js';
import { onSignals } from '../signals.js';
import { readInput } from '../threads/input.js';

export interface TakeOptions extends CommonOptions {
  issue?: string[];
  label?: string;
  from?: string;
  draft?: boolean;
  risk?: Risk;
  scope?: string[];
}

interface Taken {
  id: string;
  state: Standing;
  file: string | null;
  /** It was taken before, and is left as it is. */
  earlier: boolean;
  red: RedTests | null;
  reason: string | null;
  command: string | null;
}

/** Each draft costs a planner's run. */
const MAX_BATCH = 100;

/** `relay new` from issues or a list. Run again, it takes only what is new, and finishes drafts that were cut short. */
export async function take(options: TakeOptions): Promise<void> {
  const home = findHome(options.home);
  const terms = draftTerms(options, flagPlace('--scope'));
  await mkdir(home.inbox, { recursive: true });
  await withRuntime(home, async (runtime) => {
    const sources = await sourcesFor(runtime, options);
    await refreshInbox(runtime);
    const standing = (source: Source): string | undefined => {
      const id = takenAs(runtime, source.subject);
      return id && standingOf(runtime, id) !== 'gone' ? id : undefined;
    };
    const fresh = sources.filter((source) => !standing(source));
    if (fresh.length > MAX_BATCH)
      throw new InputError(`That is ${fresh.length} specs, and a batch may have ${MAX_BATCH}.`, { fix: 'Split it.' });
    fresh.forEach(demandShort);

    const ids = new Map<string, boolean>();
    for (const source of sources) {
      const earlier = standing(source);
      const id = earlier ?? (await (options.draft ? takeForDrafting : takeAsItIs)(runtime, source, terms));
      if (!ids.has(id)) ids.set(id, earlier !== undefined);
    }
    await draftAll(
      runtime,
      [...ids.keys()].filter((id) => standingOf(runtime, id) === 'drafting'),
    );
    await refreshInbox(runtime);
    report(
      [...ids].map(([id, earlier]) => outcomeOf(runtime, id, earlier)),
      options,
    );
  });
}

async function sourcesFor({ config }: Runtime, { issue = [], label, from }: TakeOptions): Promise<Source[]> {
  const sources: Source[] = [];
  for (const one of issue) sources.push(await fetchIssue(config.forge, one));
  if (label !== undefined) sources.push(...(await fetchLabelled(config.forge, readLabel(label, flagPlace('--label')))));
  if (from === undefined) return sources;
  const { bytes, name } = await readInput(from);
  const items = listSources(decodeText(bytes, name));
  if (items.length === 0)
    note(`${name} has no open item. An item starts with "- [ ] ", or with "- " where none has a box.`);
  return sources.concat(items);
}

/** Runs the planners here, `concurrency` at a time, or waits for the process that does. */
async function draftAll(runtime: Runtime, ids: string[]): Promise<void> {
  const [{ first: signal }, askedAt, queue] = [onSignals(), runtime.store.head().seq, ids.values()];
  const draftEach = async (): Promise<void> => {
    for (const id of queue) {
      if (signal.aborted) return;
      const tell = (news: string): void => note(`${id}: ${news}`);
      tell('The planner is at work…');
      if ((await followJob(runtime, planJob(runtime, id), { signal, tell, askedAt }))?.kind === 'pause') return;
    }
  };
  await Promise.all(Array.from({ length: runtime.config.concurrency }, draftEach));
}

function outcomeOf(runtime: Runtime, id: string, earlier: boolean): Taken {
  const { home, store } = runtime;
  const [spec, plan] = [store.spec(id), findPlan(store, id)];
  const { reason = null, command = null } = plan?.terms && !spec ? summaryOf(store, plan) : {};
  const red = plan?.filed && plan.filed === spec?.inbox.sha256 ? plan.red : null;
  const file = spec ? join(home.inbox, spec.inbox.file) : null;
  return {
    id,
    state: standingOf(runtime, id),
    file,
    earlier,
    red,
    reason: spec?.state === 'invalid' ? spec.reason : reason,
    command,
  };
}

function report(taken: Taken[], { json }: TakeOptions): void {
  if (taken.some(({ file, state }) => !file || state === 'invalid')) process.exitCode = 1;
  if (json) printJson({ specs: taken });
  else describe(taken);
}

function describe(taken: Taken[]): void {
  const unsigned = taken.filter(({ state }) => state === 'unapproved').map(({ id }) => id);
  for (const { id, state, file, earlier, red, reason, command } of taken) {
    const standing = earlier ? ` (taken before, and ${state})` : state === 'unapproved' ? '' : ` (${state})`;
    print(styled('bold', id), file ? `  ${file}${standing}` : '  has no draft yet.');
    for (const line of red ? redLines(red) : []) print(`  ${line}`);
    if (reason) print(`  ${oneLine(reason, 1000)}`);
    if (command) print('  Next: ', styled('cyan', command));
  }
  if (taken.length === 0) note('There is nothing to take.');
  if (unsigned.length > 0)
    note(
      `Read ${unsigned.length === 1 ? 'it' : `the ${counted(unsigned.length, 'spec')}`}, then: relay approve ${unsigned.join(' ')}`,
    );
}
