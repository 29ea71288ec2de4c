import type { Protection, Requirement } from '../forge-api.js';
import { hasStatus } from '../transport.js';
import { type Client, unlessDenied } from './client.js';

type MergeMethod = 'merge' | 'squash' | 'rebase';
type Rules = Awaited<ReturnType<Client['octokit']['rest']['repos']['getBranchRules']>>['data'];

/** What GraphQL tells anyone of classic protection, and of a merge queue of either origin. */
interface VisibleRules {
  mergeQueue?: object | null;
  ref?: {
    refUpdateRule: {
      requiredApprovingReviewCount: number | null;
      requiresLinearHistory: boolean;
      requiresSignatures: boolean;
    } | null;
  } | null;
}

const VISIBLE_RULES = `mergeQueue(branch: $branch) { id } ref(qualifiedName: $ref) {
  refUpdateRule { requiredApprovingReviewCount requiresLinearHistory requiresSignatures } }`;

export async function requirements(client: Client, branch: string): Promise<Requirement[]> {
  const { data } = await client.octokit.rest.repos.getBranch({ ...client.at, branch });
  const classic = data.protection.required_status_checks;
  const enforced = classic?.enforcement_level === 'off' ? undefined : classic;
  const ruled = (await rulesOf(client, branch)).flatMap((rule) =>
    rule.type === 'required_status_checks' ? (rule.parameters?.required_status_checks ?? []) : [],
  );
  const required = [
    ...(enforced?.checks ?? enforced?.contexts.map((context) => ({ context, app_id: null })) ?? []),
    ...ruled.map(({ context, integration_id }) => ({ context, app_id: integration_id })),
  ];
  return required.map(({ context, app_id }) => ({
    name: context,
    // A status or a job does not name its app. GitHub checks that itself, in `mergeable_state`.
    matches: ({ name, app }) => name === context && (!app || !app_id || app_id < 0 || app === app_id),
  }));
}

/** The repository's settings, its rulesets and classic protection, taken together. */
export async function protection(client: Client, branch: string): Promise<Protection<MergeMethod>> {
  const { repos } = client.octokit.rest;
  const { data: repository } = await repos.get(client.at);
  const hasClassic = (await repos.getBranch({ ...client.at, branch })).data.protection.enabled === true;
  const classic = hasClassic
    ? (await repos.getBranchProtection({ ...client.at, branch }).catch(unlessDenied))?.data
    : undefined;
  const rules = await rulesOf(client, branch);
  const visible = hasClassic ? await visibleRules(client, branch) : {};
  const binding = visible.ref?.refUpdateRule;

  const ruled = (type: Rules[number]['type']): boolean => rules.some((rule) => rule.type === type);
  const pullRules = rules.flatMap((rule) => (rule.type === 'pull_request' && rule.parameters) || []);
  const isAdmin = repository.permissions?.admin === true;
  const enabled = {
    merge: repository.allow_merge_commit !== false,
    squash: repository.allow_squash_merge !== false,
    rebase: repository.allow_rebase_merge !== false,
  };
  // GitHub would let an administrator past a rule that their token cannot read, so the stricter one is assumed.
  const mayBeLinear = hasClassic && isAdmin && !classic && !binding && enabled.squash;
  const linear =
    mayBeLinear ||
    ruled('required_linear_history') ||
    (classic?.required_linear_history?.enabled ?? binding?.requiresLinearHistory);
  const signed =
    ruled('required_signatures') || (classic?.required_signatures?.enabled ?? binding?.requiresSignatures ?? false);
  // GitHub cannot sign the commits that a rebase makes.
  const forbidden = { merge: linear, squash: false, rebase: signed };
  const allows = (method: MergeMethod): boolean =>
    enabled[method] &&
    !forbidden[method] &&
    pullRules.every(({ allowed_merge_methods: allowed }) => !allowed || allowed.includes(method));

  const strict = rules.some(
    (rule) => rule.type === 'required_status_checks' && rule.parameters?.strict_required_status_checks_policy,
  );
  return {
    protected: hasClassic || rules.length > 0,
    methods: (['merge', 'squash', 'rebase'] as const).filter(allows),
    signed,
    queue: ruled('merge_queue') || Boolean(visible.mergeQueue),
    approvals: Math.max(
      classic?.required_pull_request_reviews?.required_approving_review_count ?? 0,
      binding?.requiredApprovingReviewCount ?? 0,
      ...pullRules.map((rule) => rule.required_approving_review_count),
    ),
    exempt: isAdmin && classic !== undefined && !classic.enforce_admins?.enabled,
    ...((classic || !hasClassic) && {
      onlyByPull: ruled('pull_request') || classic?.required_pull_request_reviews !== undefined,
      upToDate: strict || classic?.required_status_checks?.strict === true,
      forcePush: !ruled('non_fast_forward') && (!classic || classic.allow_force_pushes?.enabled === true),
    }),
  };
}

/** Plans without rulesets answer 403, and older Enterprise Servers 404. */
async function rulesOf({ octokit, paged }: Client, branch: string): Promise<Rules> {
  return (await octokit.paginate(octokit.rest.repos.getBranchRules, { ...paged, branch }).catch(unlessDenied)) ?? [];
}

function visibleRules({ query }: Client, branch: string): Promise<VisibleRules> {
  return query<VisibleRules>('$branch: String!, $ref: String!', VISIBLE_RULES, {
    branch,
    ref: `refs/heads/${branch}`,
  }).catch((error: unknown) => {
    // An Enterprise Server from before merge queues.
    if (hasStatus(error, 200) && error.detail.includes("'mergeQueue' doesn't exist")) return {};
    throw error;
  });
}
