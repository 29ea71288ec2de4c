import type { Remark } from '../../model/diagnosis.js';
import { type Connection, type ForgeApi, type ListedPull, pullFrom, type Review, type Reviews } from '../forge-api.js';
import { commentFrom } from '../issues.js';
import { hasStatus } from '../transport.js';
import { checkRuns, checksOn, outputOf } from './checks.js';
import { type Client, connect, unlessDenied } from './client.js';
import { githubIssues } from './issues.js';
import { merge } from './merge.js';
import { protection, requirements } from './rules.js';

const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'content',
  DISMISSED: 'content',
  CHANGES_REQUESTED: 'changes',
};

export function githubApi(connection: Connection): ForgeApi {
  const client = connect(connection);
  const { octokit, at, paged } = client;
  const { pulls, repos } = octokit.rest;
  return {
    issues: githubIssues(client),
    async pulls({ head, target }, state): Promise<ListedPull[]> {
      const filter = { ...paged, state, head: `${at.owner}:${head}`, base: target };
      return (await octokit.paginate(pulls.list, filter)).map(pullFrom);
    },
    pull: async (pull_number) => pullFrom((await pulls.get({ ...at, pull_number })).data),
    create: async ({ head, target, title, body }) =>
      pullFrom((await pulls.create({ ...at, head, base: target, title, body })).data),
    update: async (pull_number, { title, body }) =>
      pullFrom((await pulls.update({ ...at, pull_number, title, body })).data),
    async close(pull_number, body): Promise<void> {
      await pulls.update({ ...at, pull_number, state: 'closed', body });
    },
    async setStatus(sha, status): Promise<void> {
      await repos.createCommitStatus({ ...at, sha, state: 'success', ...status });
    },
    requirements: (branch) => requirements(client, branch),
    checks: (commit) => checksOn(client, commit),
    outputOf: async ({ run }) => (run === undefined ? undefined : outputOf(client, run)),
    async reviews(pull_number): Promise<Reviews> {
      const all = await octokit.paginate(pulls.listReviews, { ...paged, pull_number });
      // The token's own account is also shown the review that it is still writing.
      const reviews = all.filter(({ state }) => state !== 'PENDING');
      const comments =
        reviews.length > 0 ? await octokit.paginate(pulls.listReviewComments, { ...paged, pull_number }) : [];
      return {
        reviews: reviews.map(({ id, user, body, state, submitted_at = '' }) => ({
          ...{ id, author: user?.login, body, createdAt: Date.parse(submitted_at) },
          verdict: VERDICTS[state],
        })),
        lineComments: comments.flatMap((comment) => {
          const { path, line, original_line, pull_request_review_id: review } = comment;
          const isSubmitted = reviews.some(({ id }) => id === review);
          return isSubmitted ? { ...commentFrom(comment), path, line: line ?? original_line, review } : [];
        }),
      };
    },
    async canWrite(username): Promise<boolean> {
      const reply = await repos.getCollaboratorPermissionLevel({ ...at, username }).catch((error: unknown) => {
        // A bot is no user.
        if (!hasStatus(error, 404)) throw error;
      });
      return reply?.data.permission === 'admin' || reply?.data.permission === 'write';
    },
    merge: (request) => merge(client, request, connection),
    protection: (branch) => protection(client, branch),
    tokenLimits: (commit) => tokenLimits(client, commit),
  };
}

async function tokenLimits(client: Client, commit: string): Promise<Remark[]> {
  const classic = 'a classic token with the `repo` and `workflow` scopes';
  if (!(await checksOn(client, commit).catch(unlessDenied))) {
    const fix = `Give a fine-grained token "Actions: read" and "Commit statuses: write", or use ${classic}.`;
    return [{ level: 'problem', message: 'The token cannot read the results of CI.', fix }];
  }
  if (await checkRuns(client, commit)) return [];
  const message =
    'The token cannot read check runs, as no fine-grained one can. Relay reads the jobs of GitHub Actions and commit statuses.';
  return [{ level: 'warning', message, fix: `If another app reports a required check, use ${classic}.` }];
}
