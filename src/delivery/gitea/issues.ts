import {
  type CommentJson,
  commentFrom,
  type IssueApi,
  type IssueJson,
  isLabel,
  issueFrom,
  type Labelling,
} from '../issues.js';
import type { Client } from './client.js';
import type { TimelineEntry } from './types.js';

/** Applying a label updates the issue too, and the two times may fall in different seconds. */
const SAME_ACT_MS = 1000;

export function giteaIssues({ ask, all, send }: Client, canWrite: (login: string) => Promise<boolean>): IssueApi {
  return {
    list: async (label) =>
      (await all<IssueJson>('/issues', `state=open&type=issues&labels=${encodeURIComponent(label)}&`)).map(issueFrom),
    get: async (number) => issueFrom(await ask('GET', `/issues/${number}`)),
    // This list has no pages.
    comments: async (number) => (await ask<CommentJson[]>('GET', `/issues/${number}/comments`)).map(commentFrom),
    async lastLabelling(number, label): Promise<Labelling | undefined> {
      // Asked for no page, Gitea gives it all. Pages are filtered after they are cut, so an empty one is not the end.
      const timeline = (await ask<TimelineEntry[] | null>('GET', `/issues/${number}/timeline`)) ?? [];
      const last = timeline.findLast(
        (one) => one.type === 'label' && one.body === '1' && isLabel(one.label?.name, label),
      );
      return last && { id: last.id, by: last.user?.login, at: Date.parse(last.created_at) };
    },
    // Gitea's API has no time of the last edit, so any later activity may be one. Only writers and the author can edit.
    mayBeEditedSince: async ({ updatedAt, author }, time) =>
      updatedAt > time + SAME_ACT_MS && !(author && (await canWrite(author))),
    comment: async (number, body) => (await ask<CommentJson>('POST', `/issues/${number}/comments`, { body })).id,
    async editComment(id, body): Promise<void> {
      await send('PATCH', `/issues/comments/${id}`, { body });
    },
  };
}
