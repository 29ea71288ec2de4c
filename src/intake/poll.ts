import type { ForgeApi, HostedConfig } from '../delivery/forge-api.js';
import { openApi } from '../delivery/hosted.js';
import { type Issue, isLabelled, labelledIssues } from '../delivery/issues.js';
import { hasStatus } from '../delivery/transport.js';
import type { Runtime } from '../jobs/runtime.js';
import { explain } from '../model/errors.js';
import { cancelProgram } from '../planning/program.js';
import { tellIssue } from './comment.js';
import { issueSource, issueSubject } from './source.js';
import { isTooLong, type Standing, standingOf, takeForDrafting, takenAs } from './take.js';

const INTAKE = 'intake';
const SEEN_MARK = 'intake-seen';
/** A forge's times are whole seconds, so an issue that was read within this long of its last change is read again. */
const SETTLE_MS = 2000;
/** After these, applying the label anew starts another draft. */
const ENDED: Standing[] = ['undrafted', 'gone', 'cancelled', 'merged'];

type Forge = HostedConfig & Required<Pick<HostedConfig, 'intake'>>;

/** By subject: the issue's last change, when that was first seen, and whether it has been read since it settled. */
type Seen = Record<string, [updatedAt: number, seenAt: number, settled: boolean]>;

/** The daemon's part in `forge.intake`: it drafts from labelled issues, and keeps each one told. */
export async function pollIntake(runtime: Runtime, forge: HostedConfig, signal: AbortSignal): Promise<void> {
  const { store } = runtime;
  const troubles: unknown[] = [];
  await poll(runtime, forge as Forge, signal, (error) => void troubles.push(error)).catch((error: unknown) =>
    troubles.push(error),
  );
  signal.throwIfAborted();
  if (troubles.length === 0) return store.setFoundNeed(INTAKE, undefined);
  // An outage may be worded anew each time, and is one need.
  if (!store.foundNeed(INTAKE))
    store.setFoundNeed(INTAKE, {
      code: 'cannot_take_issues',
      detail: explain(troubles[0]),
      commands: ['relay resume'],
    });
  throw troubles[0];
}

async function poll(
  runtime: Runtime,
  forge: Forge,
  signal: AbortSignal,
  onTrouble: (error: unknown) => void,
): Promise<void> {
  const { store } = runtime;
  const api = await openApi(forge, signal);
  // The forge's refusal of one issue, such as a locked one, must not hold up the rest.
  const passOver = (error: unknown): void => {
    if (!hasStatus(error, 403, 404, 410, 422)) throw error;
    onTrouble(error);
  };
  const before: Seen = JSON.parse(store.mark(SEEN_MARK) ?? '{}');
  const seen: Seen = {};
  const listed = await labelledIssues(api.issues, forge.intake.label);
  for (const issue of listed) {
    const key = `${issueSubject(forge, issue.number)} ${forge.intake.label}`;
    const known = before[key]?.[0] === issue.updatedAt ? before[key] : undefined;
    const [, seenAt = Date.now(), settled = false] = known ?? [];
    const entry: Seen[string] = [issue.updatedAt, seenAt, settled || Date.now() - seenAt > SETTLE_MS];
    await (settled ? Promise.resolve() : consider(runtime, forge, api, issue)).then(() => {
      seen[key] = entry;
    }, passOver);
  }
  store.setMark(SEEN_MARK, JSON.stringify(seen));

  const prefix = issueSubject(forge, '');
  const labelled = store.entries({ type: 'taken' }).filter(({ data }) => data.labelling !== undefined);
  for (const subject of new Set(labelled.map((entry) => entry.subject))) {
    if (!subject.startsWith(prefix)) continue;
    const number = Number(subject.slice(prefix.length));
    if (!listed.some((issue) => issue.number === number)) await withdraw(runtime, forge, api, number).catch(passOver);
    await tellIssue(runtime, api.issues, subject, number).catch(passOver);
  }
}

/** Takes an issue as it stood when a person with write access last applied the label, once for each such act. */
async function consider(runtime: Runtime, forge: Forge, api: ForgeApi, { number }: Issue): Promise<void> {
  const { store, log } = runtime;
  const subject = issueSubject(forge, number);
  const labelling = await api.issues.lastLabelling(number, forge.intake.label);
  if (!labelling || store.last({ subject, type: 'taken' })?.data.labelling === labelling.id) return;
  if (!labelling.by || !(await api.canWrite(labelling.by)))
    return log.info({ issue: number }, 'not drafted: whoever applied its label has no write access');

  const earlier = takenAs(runtime, subject);
  const isFirst = !store.entries({ subject, type: 'taken' }).some(({ data }) => data.labelling !== undefined);
  const standing = earlier && standingOf(runtime, earlier);
  // The owner took it by hand, or its work is under way. From now on the issue is told of that.
  if (standing && (!ENDED.includes(standing) || (isFirst && standing === 'merged')))
    return void store.append(subject, 'taken', { spec: earlier, labelling: labelling.id });

  // The text is read before the time of its last edit, so that an edit in between is seen.
  const issue = await api.issues.get(number);
  const comments = (await api.issues.comments(number)).filter(({ updatedAt }) => updatedAt <= labelling.at);
  const source = issueSource(subject, issue, comments);
  const refusal = (await api.issues.mayBeEditedSince(issue, labelling.at)) ? 'edited' : isTooLong(source) && 'too_long';
  if (refusal) return void store.append(subject, 'taken', { labelling: labelling.id, refusal });
  if (earlier && standing === 'undrafted') cancelProgram(store, earlier);
  log.info({ issue: number, plan: await takeForDrafting(runtime, source, forge.intake, labelling.id) }, 'drafting');
}

/** An issue that is closed, deleted or no longer labelled is not drafted further. A finished draft is the owner's to dismiss. */
async function withdraw(runtime: Runtime, forge: Forge, api: ForgeApi, number: number): Promise<void> {
  const id = takenAs(runtime, issueSubject(forge, number));
  const isUnfinished = (): boolean => id !== undefined && ['drafting', 'undrafted'].includes(standingOf(runtime, id));
  if (!isUnfinished()) return;
  // A list in pages may miss an issue, so it is asked for by itself.
  const issue = await api.issues.get(number).catch((error: unknown) => {
    if (!hasStatus(error, 301, 404, 410)) throw error;
  });
  if (!(issue && isLabelled(issue, forge.intake.label)) && isUnfinished()) cancelProgram(runtime.store, id as string);
}
