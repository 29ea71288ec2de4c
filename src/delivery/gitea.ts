import { setTimeout as sleep } from 'node:timers/promises';
import picomatch from 'picomatch';
import { EnvironmentError, Refusal } from '../model/errors.js';
import type { ChangeRequest, Check } from './forge.js';
import {
  type ForgeApi,
  type HostedConfig,
  type ListedPull,
  type Protection,
  type PullJson,
  pullFrom,
  type RepositoryFacts,
  type Requirement,
  requestText,
} from './forge-api.js';
import type * as Gitea from './gitea-types.js';
import { hasStatus, type Transport } from './transport.js';

const STATES: Record<string, Check['state']> = {
  success: 'green',
  skipped: 'skipped',
  failure: 'red',
  error: 'red',
  warning: 'red',
};

/** Best first. A fast-forward lands the very commit, and fails if the target has moved. */
const STYLES = [
  ['fast-forward-only', 'allow_fast_forward_only_merge', true],
  ['merge', 'allow_merge_commits', true],
  ['squash', 'allow_squash_merge', false],
  ['rebase', 'allow_rebase', false],
] as const;

const MAX_PAGES = 1000;
const MERGE_TRIES = 30;

/** Gitea and Forgejo. */
export function giteaApi(config: HostedConfig, token: string, transport: Transport, signal?: AbortSignal): ForgeApi {
  const headers = { authorization: `token ${token}`, accept: 'application/json', 'content-type': 'application/json' };
  const send = (method: string, path: string, body?: object): Promise<Response> => {
    const call = { method, headers, body: JSON.stringify(body) };
    return transport.send(`${config.url}/api/v1/repos/${config.repo}${path}`, call, signal);
  };
  const ask = async <T>(...call: Parameters<typeof send>): Promise<T> => (await send(...call)).json() as Promise<T>;
  /** The server may cap a page below what is asked, and not every list has a Link header. An empty page is the end. */
  const all = async <T>(path: string, query = ''): Promise<T[]> => {
    const items: T[] = [];
    for (let page = 1; page <= MAX_PAGES; page += 1) {
      const batch = await ask<T[] | null>('GET', `${path}?${query}limit=50&page=${page}`);
      if (!batch?.length) return items;
      items.push(...batch);
    }
    throw new EnvironmentError(`The forge lists more than ${MAX_PAGES} pages at ${path}.`);
  };
  const branchNamed = (name: string): Promise<Gitea.Branch> => ask('GET', `/branches/${encodeURIComponent(name)}`);
  const styles = (repository: Gitea.Repository, keepHistory: boolean): string[] =>
    STYLES.filter(([, setting, keeps]) => repository[setting] && (keeps || !keepHistory)).map(([style]) => style);

  return {
    async repository(): Promise<RepositoryFacts> {
      const repository = await ask<Gitea.Repository>('GET', '');
      return { canPush: repository.permissions.push, keepsHistory: styles(repository, true).length > 0 };
    },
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
    async changeRequests(number): Promise<ChangeRequest[]> {
      const verdicts = (await all<Gitea.Review>(`/pulls/${number}/reviews`))
        .filter(({ state }) => state === 'APPROVED' || state === 'REQUEST_CHANGES')
        .sort((a, b) => a.id - b.id);
      const requests: ChangeRequest[] = [];
      for (const [author, review] of new Map(verdicts.map((one) => [one.user?.login, one]))) {
        // Anyone who can read may review, and their words would reach a worker. `official` marks a maintainer.
        if (!author || review.state !== 'REQUEST_CHANGES' || review.dismissed || !review.official) continue;
        const comments = await ask<Gitea.Comment[]>('GET', `/pulls/${number}/reviews/${review.id}/comments`);
        const inline = comments.map(({ path, position, body }) => ({ path, line: position, body }));
        requests.push({ id: review.id, author, text: requestText(review.body, inline) });
      }
      return requests;
    },
    async merge({ pull, commit, title, keepHistory = false }): Promise<void> {
      const [style] = styles(await ask<Gitea.Repository>('GET', ''), keepHistory);
      if (!style) throw new Refusal(`${config.repo} allows neither merge commits nor fast-forwards.`);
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
      if (!branch.protected) return { protected: false };
      // Only an administrator is told the rule.
      if (!branch.effective_branch_protection_name) return { protected: true, onlyByPull: !branch.user_can_push };
      const path = `/branch_protections/${encodeURIComponent(branch.effective_branch_protection_name)}`;
      const rule = await ask<Gitea.Rule>('GET', path);
      return {
        protected: true,
        onlyByPull: !rule.enable_push,
        upToDate: rule.block_on_outdated_branch,
        forcePush: rule.enable_force_push === true,
      };
    },
  };
}

/** In Gitea's patterns `*` crosses `/`, and parentheses, as in `test / unit (push)`, are plain text. */
export function contextMatcher(pattern: string): (context: string) => boolean {
  const flat = (text: string): string => text.replaceAll('/', '\u0001');
  const isMatch = picomatch(flat(pattern).replace(/[()|+]/g, '\\$&'), { dot: true, nonegate: true, noextglob: true });
  return (context) => context === pattern || isMatch(flat(context));
}
