import { randomUUID } from 'node:crypto';
import type { IssueApi } from '../delivery/issues.js';
import { hasStatus } from '../delivery/transport.js';
import type { Runtime } from '../jobs/runtime.js';
import { STAMP_START } from './source.js';
import { type Standing, standingOf } from './take.js';

const [WORKING, STOPPED] = ['Relay is working on this issue.', 'Relay is not working on this issue.'];
const [UNSIGNED, STUCK] = [
  "Relay has drafted a spec from this issue. It waits for a maintainer's signature.",
  "Relay's work on this issue waits for a maintainer.",
];

/** Anyone may read the issue, so it gets only these sentences. An agent's words could give a hidden test away. */
const NEWS: Record<Standing | 'edited' | 'too_long', string> = {
  edited:
    'This issue may have been edited since its label was applied, so Relay has not drafted from it. A maintainer can read it, remove the label and apply it again.',
  too_long: 'This issue and its comments are too long for Relay to draft from.',
  drafting: 'Relay is drafting a spec from this issue.',
  undrafted: 'Relay could not draft a spec from this issue, and has asked a maintainer.',
  invalid: UNSIGNED,
  unapproved: UNSIGNED,
  waiting: WORKING,
  queued: WORKING,
  running: WORKING,
  blocked: STUCK,
  failed: STUCK,
  passed: "A change for this issue has passed Relay's checks.",
  merged: 'A change for this issue is merged.',
  cancelled: STOPPED,
  gone: STOPPED,
};

/** Keeps Relay's one comment on an issue true. A crash at any point, and a repeat, makes no second one. */
export async function tellIssue(runtime: Runtime, issues: IssueApi, subject: string, number: number): Promise<void> {
  const { store } = runtime;
  const text = newsOf(runtime, subject);
  const told = store.last({ subject, type: 'issue_told' });
  const intent = store.last({ subject, type: 'issue_telling' });
  const isUnfinished = (intent?.seq ?? 0) > (told?.seq ?? 0);
  if (told?.data.text === text && !isUnfinished) return;

  const stamp = intent?.data.stamp ?? `${STAMP_START}${randomUUID()} -->`;
  if (!isUnfinished) store.append(subject, 'issue_telling', { stamp });
  const body = `${text}\n\n${stamp}`;
  const unlessGone = (error: unknown): undefined => {
    if (!hasStatus(error, 301, 404, 410)) throw error;
  };
  const edit = async (id: number | undefined): Promise<number | undefined> =>
    id && (await issues.editComment(id, body).then(() => id, unlessGone));
  const lost = async (): Promise<number | undefined> =>
    isUnfinished
      ? (await issues.comments(number).catch(unlessGone))?.find((one) => one.body.includes(stamp))?.id
      : undefined;
  // Someone may have deleted the comment, or the whole issue.
  const comment =
    (await edit(told?.data.comment)) ??
    (await edit(await lost())) ??
    (await issues.comment(number, body).catch(unlessGone));
  store.append(subject, 'issue_told', { comment, text });
}

function newsOf(runtime: Runtime, subject: string): string {
  const { store, config } = runtime;
  const { spec: id, refusal } = store.last({ subject, type: 'taken' })?.data ?? {};
  if (!id) return NEWS[refusal ?? 'gone'];
  const { state, pull_request, on_main } = store.status(id) ?? {};
  const branch = state === 'merged' && `It is on \`${on_main ? config.main : config.integration}\`.`;
  return [NEWS[standingOf(runtime, id)], branch, pull_request && `Pull request: ${pull_request}`]
    .filter(Boolean)
    .join(' ');
}
