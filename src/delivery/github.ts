import { Octokit } from '@octokit/rest';
import { Refusal } from '../model/errors.js';
import type { ChangeRequest, Check } from './forge.js';
import {
  type ForgeApi,
  type HostedConfig,
  type ListedPull,
  type Protection,
  pullFrom,
  type RepositoryFacts,
  type Requirement,
  requestText,
} from './forge-api.js';
import { type Call, hasStatus, type Transport } from './transport.js';

type Place = { owner: string; repo: string };

const PAGE = { per_page: 100 };

/** Any other conclusion, such as `cancelled`, says nothing about the code. */
const CONCLUSIONS: Record<string, Check['state']> = {
  success: 'green',
  neutral: 'skipped',
  skipped: 'skipped',
  failure: 'red',
  timed_out: 'red',
};
const STATUSES: Record<string, Check['state']> = { success: 'green', failure: 'red', error: 'red' };

/** github.com and data-residency sites have an `api.` host. Enterprise Server has a path. */
export function githubApiUrl(webUrl: string): string {
  const { protocol, host } = new URL(webUrl);
  return host === 'github.com' || host.endsWith('.ghe.com') ? `${protocol}//api.${host}` : `${webUrl}/api/v3`;
}

export function githubApi(config: HostedConfig, token: string, transport: Transport, signal?: AbortSignal): ForgeApi {
  const octokit = connect(config, token, transport, signal);
  const { pulls, repos, checks } = octokit.rest;
  const [owner = '', repo = ''] = config.repo.split('/');
  const at = { owner, repo };
  return {
    async repository(): Promise<RepositoryFacts> {
      const { data } = await repos.get(at);
      return { canPush: data.permissions?.push !== false, keepsHistory: data.allow_merge_commit !== false };
    },
    async pulls({ head, target }, state): Promise<ListedPull[]> {
      const filter = { ...at, ...PAGE, state, head: `${owner}:${head}`, base: target };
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
    async requirements(branch): Promise<Requirement[]> {
      const classic = (await repos.getBranch({ ...at, branch })).data.protection.required_status_checks;
      const enforced = classic?.enforcement_level === 'off' ? undefined : classic;
      const ruled = (await rulesOf(octokit, at, branch)).flatMap((rule) =>
        rule.type === 'required_status_checks' ? (rule.parameters?.required_status_checks ?? []) : [],
      );
      const required = [
        ...(enforced?.checks ?? enforced?.contexts.map((context) => ({ context, app_id: null })) ?? []),
        ...ruled.map(({ context, integration_id }) => ({ context, app_id: integration_id })),
      ];
      return required.map(({ context, app_id }) => ({
        name: context,
        // A status does not name its app; GitHub checks that itself when it merges.
        matches: ({ name, app }) => name === context && (!app || !app_id || app_id < 0 || app === app_id),
      }));
    },
    async checks(ref): Promise<Check[]> {
      const statuses = await octokit.paginate(repos.listCommitStatusesForRef, { ...at, ...PAGE, ref });
      const runs = await octokit.paginate(checks.listForRef, { ...at, ...PAGE, ref, filter: 'latest' });
      // Statuses come newest first.
      const latest = new Map(statuses.toReversed().map((status) => [status.context, status]));
      return [
        ...[...latest.values()].map(({ context, state, description, target_url }) => ({
          name: context,
          state: STATUSES[state] ?? 'pending',
          detail: [description, target_url].filter(Boolean).join('\n'),
        })),
        ...runs.map(({ name, conclusion, output, html_url, app }) => ({
          name,
          state: CONCLUSIONS[conclusion ?? ''] ?? 'pending',
          detail: [output.title, output.summary, output.text, html_url].filter(Boolean).join('\n'),
          app: app?.id,
        })),
      ];
    },
    changeRequests: (number) => changeRequests(octokit, at, number),
    async merge({ pull, commit, title, keepHistory }): Promise<void> {
      const { data } = await repos.get(at);
      const allowed = { merge: data.allow_merge_commit, squash: data.allow_squash_merge, rebase: true };
      const merge_method = (['merge', 'squash', 'rebase'] as const).find((method) => allowed[method] !== false);
      if (keepHistory && merge_method !== 'merge') throw new Refusal(`${config.repo} does not allow merge commits.`);
      const text = { commit_title: title, commit_message: `Merges ${commit}.` };
      await pulls.merge({ ...at, pull_number: pull.number, sha: commit, merge_method, ...text });
    },
    protection: (branch) => protection(octokit, at, branch),
  };
}

function connect(config: HostedConfig, token: string, transport: Transport, signal?: AbortSignal): Octokit {
  const quiet = (): void => {};
  const octokit = new Octokit({
    auth: token,
    baseUrl: githubApiUrl(config.url),
    userAgent: 'relay',
    request: { fetch: (url: string, call: Call) => transport.send(url, call, signal) },
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
  // Octokit wraps whatever the transport throws.
  octokit.hook.error('request', (error) => {
    throw error.cause ?? error;
  });
  return octokit;
}

/** Plans without rulesets answer 403, and older Enterprise Servers 404. */
function rulesOf(octokit: Octokit, at: Place, branch: string): Promise<Rules> {
  return octokit.paginate(octokit.rest.repos.getBranchRules, { ...at, ...PAGE, branch }).catch((error: unknown) => {
    if (hasStatus(error, 403, 404)) return [];
    throw error;
  });
}

type Rules = Awaited<ReturnType<Octokit['rest']['repos']['getBranchRules']>>['data'];

async function changeRequests(octokit: Octokit, at: Place, pull_number: number): Promise<ChangeRequest[]> {
  const { pulls, repos } = octokit.rest;
  const reviews = await octokit.paginate(pulls.listReviews, { ...at, ...PAGE, pull_number });
  const verdicts = reviews.filter(({ state }) => ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state));
  const requests: ChangeRequest[] = [];
  for (const [username, { id, state, body }] of new Map(verdicts.map((review) => [review.user?.login, review]))) {
    if (!username || state !== 'CHANGES_REQUESTED') continue;
    // Anyone may review a public repository, and their words would reach a worker.
    const { permission } = (await repos.getCollaboratorPermissionLevel({ ...at, username })).data;
    if (permission !== 'admin' && permission !== 'write') continue;
    const comments = await octokit.paginate(pulls.listCommentsForReview, {
      ...at,
      ...PAGE,
      pull_number,
      review_id: id,
    });
    requests.push({ id, author: username, text: requestText(body, comments) });
  }
  return requests;
}

async function protection(octokit: Octokit, at: Place, branch: string): Promise<Protection> {
  const { repos } = octokit.rest;
  const rules = await rulesOf(octokit, at, branch);
  const ruled = (type: string): boolean => rules.some((rule) => rule.type === type);
  const strict = rules.some(
    (rule) => rule.type === 'required_status_checks' && rule.parameters?.strict_required_status_checks_policy,
  );
  const classic = (await repos.getBranch({ ...at, branch })).data.protection.enabled;
  if (!classic) {
    const forcePush = !ruled('non_fast_forward');
    return { protected: rules.length > 0, onlyByPull: ruled('pull_request'), upToDate: strict, forcePush };
  }
  try {
    const { data } = await repos.getBranchProtection({ ...at, branch });
    return {
      protected: true,
      onlyByPull: ruled('pull_request') || data.required_pull_request_reviews !== undefined,
      upToDate: strict || data.required_status_checks?.strict === true,
      forcePush: !ruled('non_fast_forward') && data.allow_force_pushes?.enabled === true,
    };
  } catch (error) {
    if (hasStatus(error, 403, 404)) return { protected: true };
    throw error;
  }
}
