import { setTimeout as sleep } from 'node:timers/promises';
import picomatch from 'picomatch';
import type { Remark } from '../../model/diagnosis.js';
import { Refusal } from '../../model/errors.js';
import type { Check } from '../forge.js';
import {
  type Connection,
  type ForgeApi,
  type ListedPull,
  type Protection,
  type PullJson,
  pullFrom,
  type Requirement,
  type Review,
  type Reviews,
} from '../forge-api.js';
import { commentFrom } from '../issues.js';
import { hasStatus } from '../transport.js';
import { connect } from './client.js';
import { giteaIssues } from './issues.js';
import type * as Gitea from './types.js';

const STATES: Record<string, Check['state']> = {
  success: 'green',
  skipped: 'skipped',
  failure: 'red',
  error: 'red',
  warning: 'red',
};

/** Best first. A fast-forward lands the very commit, and fails if the target has moved. */
const METHODS = [
  ['fast-forward-only', 'allow_fast_forward_only_merge'],
  ['merge', 'allow_merge_commits'],
  ['squash', 'allow_squash_merge'],
  ['rebase', 'allow_rebase'],
] as const;

const VERDICTS: Record<string, Review['verdict']> = { APPROVED: 'content', REQUEST_CHANGES: 'changes' };
const MERGE_TRIES = 30;

/** Gitea and Forgejo. */
export function giteaApi(connection: Connection): ForgeApi {
  const { config, signal } = connection;
  const client = connect(connection);
  const { send, ask, all } = client;
  const branchNamed = (name: string): Promise<Gitea.Branch> => ask('GET', `/branches/${encodeURIComponent(name)}`);
  const methods = async (): Promise<string[]> => {
    const repository = await ask<Gitea.Repository>('GET', '');
    return METHODS.filter(([, setting]) => repository[setting]).map(([method]) => method);
  };
  /** The writers of a person's repository. Of an organisation's, this list has its readers too, and lacks the owner. */
  const writers = async (): Promise<string[] | undefined> => {
    const logins = (await ask<{ login: string }[]>('GET', '/assignees')).map(({ login }) => login);
    return logins.includes((await ask<Gitea.Repository>('GET', '')).owner.login) ? logins : undefined;
  };
  const canWrite = async (login: string): Promise<boolean> => {
    try {
      const path = `/collaborators/${encodeURIComponent(login)}/permission`;
      return ['write', 'admin', 'owner'].includes((await ask<{ permission: string }>('GET', path)).permission);
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      // Only an administrator of the repository is told of another's permission.
      return (await writers())?.includes(login) === true;
    }
  };

  return {
    issues: giteaIssues(client, canWrite),
    canWrite,
    async pulls({ head, target }, state): Promise<ListedPull[]> {
      // Gitea has no filter by head, and a fork may have a branch of the same name.
      return (await all<Gitea.Pull>('/pulls', `state=${state}&`))
        .filter((pull) => pull.head.label === head && pull.base.ref === target)
        .filter((pull) => pull.head.repo_id === pull.base.repo_id)
        .map(pullFrom);
    },
    pull: async (number) => pullFrom(await ask<PullJson>('GET', `/pulls/${number}`)),
    create: async ({ head, target, title, body }) =>
      pullFrom(await ask<PullJson>('POST', '/pulls', { head, base: target, title, body })),
    update: async (number, { title, body }) =>
      pullFrom(await ask<PullJson>('PATCH', `/pulls/${number}`, { title, body })),
    async close(number, body): Promise<void> {
      await send('PATCH', `/pulls/${number}`, { state: 'closed', body });
    },
    async setStatus(commit, status): Promise<void> {
      await send('POST', `/statuses/${commit}`, { state: 'success', ...status });
    },
    async requirements(name): Promise<Requirement[]> {
      const { enable_status_check, status_check_contexts } = await branchNamed(name);
      if (!enable_status_check) return [];
      return (status_check_contexts?.length ? status_check_contexts : ['*']).map((pattern) => {
        const isMatch = contextMatcher(pattern);
        return { name: pattern, matches: (check) => isMatch(check.name) };
      });
    },
    async checks(commit): Promise<Check[]> {
      const statuses = (await all<Gitea.Status>(`/commits/${commit}/statuses`, 'sort=highestindex&')).sort(
        (a, b) => a.id - b.id,
      );
      return [...new Map(statuses.map((status) => [status.context, status])).values()].map((status) => ({
        name: status.context,
        state: STATES[status.status] ?? 'pending',
        detail: [status.description, status.target_url].filter(Boolean).join('\n'),
      }));
    },
    outputOf: async () => undefined,
    async reviews(number): Promise<Reviews> {
      const found: Reviews = { reviews: [], lineComments: [] };
      for (const review of await all<Gitea.Review>(`/pulls/${number}/reviews`)) {
        const { id, user, body, state, dismissed, official, submitted_at, comments_count } = review;
        if (state === 'PENDING') continue;
        const verdict = VERDICTS[state] && (dismissed ? 'content' : VERDICTS[state]);
        found.reviews.push({ id, author: user?.login, body, createdAt: Date.parse(submitted_at), verdict, official });
        if (comments_count === 0) continue;
        for (const comment of await ask<Gitea.LineComment[]>('GET', `/pulls/${number}/reviews/${id}/comments`))
          found.lineComments.push({ ...commentFrom(comment), path: comment.path, line: comment.position, review: id });
      }
      return found;
    },
    // Without `force_merge`, Gitea holds an administrator to the rules too.
    async merge({ pull, commit, title }): Promise<void> {
      const [style] = await methods();
      if (!style) throw new Refusal(`${config.repo} allows no way to merge.`);
      // Gitea ignores GitHub's `sha` and merges anyway: only `head_commit_id` pins the head.
      const form = {
        Do: style,
        head_commit_id: commit,
        MergeTitleField: title,
        MergeMessageField: `Merges ${commit}.`,
      };
      for (let tries = 1; ; tries += 1) {
        try {
          await send('POST', `/pulls/${pull.number}/merge`, form);
          return;
        } catch (error) {
          // It checks for conflicts in the background after each push, and says this meanwhile.
          if (tries === MERGE_TRIES || !hasStatus(error, 405) || !/try again later/i.test(error.detail)) throw error;
          await sleep(500, undefined, { signal });
        }
      }
    },
    async protection(name): Promise<Protection> {
      const branch = await branchNamed(name);
      const known = { protected: branch.protected, methods: await methods(), approvals: branch.required_approvals };
      if (!branch.protected) return known;
      // Only an administrator is told the rule.
      if (!branch.effective_branch_protection_name) return { ...known, onlyByPull: !branch.user_can_push };
      const path = `/branch_protections/${encodeURIComponent(branch.effective_branch_protection_name)}`;
      const rule = await ask<Gitea.Rule>('GET', path);
      return {
        ...known,
        signed: rule.require_signed_commits,
        onlyByPull: !rule.enable_push,
        upToDate: rule.block_on_outdated_branch,
        forcePush: rule.enable_force_push === true,
      };
    },
    async tokenLimits(): Promise<Remark[]> {
      const lost = 'so `/relay revise` and forge.intake do not work.';
      const denied = await send('GET', '/issues?type=pulls&limit=1').catch((error: unknown) => error);
      if (hasStatus(denied, 403))
        return [
          {
            level: 'warning',
            message: `The token cannot read comments, ${lost}`,
            fix: 'Give it the scope write:issue.',
          },
        ];
      if ((await ask<Gitea.Repository>('GET', '')).permissions.admin || (await writers())) return [];
      const message = `The token cannot tell who has write access, ${lost}`;
      return [{ level: 'warning', message, fix: 'Make its account an administrator of the repository.' }];
    },
  };
}

/** In Gitea's patterns `*` crosses `/`, and parentheses, as in `test / unit (push)`, are plain text. */
export function contextMatcher(pattern: string): (context: string) => boolean {
  const flat = (text: string): string => text.replaceAll('/', '\u0001');
  const isMatch = picomatch(flat(pattern).replace(/[()|+]/g, '\\$&'), { dot: true, nonegate: true, noextglob: true });
  return (context) => context === pattern || isMatch(flat(context));
}
