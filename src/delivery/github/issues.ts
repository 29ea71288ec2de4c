import { commentFrom, type IssueApi, isLabel, issueFrom, type Labelling } from '../issues.js';
import type { Client } from './client.js';

interface Edits {
  issue: { lastEditedAt: string | null; timelineItems: { nodes: { createdAt: string }[] } } | null;
}

const EDITS = `issue(number: $number) { lastEditedAt
  timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ... on RenamedTitleEvent { createdAt } } } }`;

export function githubIssues({ octokit, at, paged, query }: Client): IssueApi {
  const { issues } = octokit.rest;
  return {
    list: async (labels) =>
      (await octokit.paginate(issues.listForRepo, { ...paged, state: 'open', labels })).map(issueFrom),
    get: async (issue_number) => issueFrom((await issues.get({ ...at, issue_number })).data),
    comments: async (issue_number) =>
      (await octokit.paginate(issues.listComments, { ...paged, issue_number })).map(commentFrom),
    async lastLabelling(issue_number, label): Promise<Labelling | undefined> {
      const last = (await octokit.paginate(issues.listEvents, { ...paged, issue_number }))
        .filter((one) => one.event === 'labeled' && 'label' in one && isLabel(one.label.name, label))
        .sort((a, b) => a.id - b.id)
        .at(-1);
      return last && { id: last.id, by: last.actor?.login, at: Date.parse(last.created_at) };
    },
    async mayBeEditedSince({ number }, time): Promise<boolean> {
      const { issue } = await query<Edits>('$number: Int!', EDITS, { number });
      const edits = [issue?.lastEditedAt, issue?.timelineItems.nodes[0]?.createdAt];
      return !issue || edits.some((edit) => edit && Date.parse(edit) > time);
    },
    comment: async (issue_number, body) => (await issues.createComment({ ...at, issue_number, body })).data.id,
    async editComment(comment_id, body): Promise<void> {
      await issues.updateComment({ ...at, comment_id, body });
    },
  };
}
