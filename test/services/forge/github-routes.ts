import { type GithubState, MAINTAINER, now } from './github-state.js';
import { REQUIRED_CHECK } from './site.js';

const REPO = '/repos/{owner}/{repo}';

// biome-ignore lint/suspicious/noExplicitAny: checked against GitHub's description
type Handler = (parameters: any, body: any) => [status: number, reply: unknown];

const DENIED: ReturnType<Handler> = [403, { message: 'Resource not accessible by personal access token' }];
const UPGRADE: ReturnType<Handler> = [403, { message: 'Upgrade to GitHub Pro or make this repository public.' }];

/** By operation. A list is given whole, and the server cuts it into pages. */
export function githubRoutes(github: GithubState): Record<string, Handler> {
  return { ...pullRoutes(github), ...checkRoutes(github), ...ruleRoutes(github), ...issueRoutes(github) };
}

function pullRoutes(github: GithubState): Record<string, Handler> {
  const pullAt = ({ pull_number }) => github.pull(pull_number);
  return {
    [`GET ${REPO}/pulls`]: ({ state, head, base }) => {
      const found = github.pulls.filter(
        (pull) => pull.state === state && `${MAINTAINER}:${pull.head}` === head && pull.base === base,
      );
      return [200, found.map((pull) => github.json(pull))];
    },
    [`POST ${REPO}/pulls`]: (_, asked) => {
      const { head, base } = asked;
      const taken = github.pulls.some((pull) => pull.state === 'open' && pull.head === head && pull.base === base);
      if (taken || !github.tip(head) || !github.tip(base)) return [422, { message: 'Validation Failed' }];
      github.pulls.push({ ...asked, number: github.nextNumber(), state: 'open' });
      return [201, github.json(github.pulls.at(-1))];
    },
    [`GET ${REPO}/pulls/{pull_number}`]: (at) => {
      const pull = pullAt(at);
      const isUnknown = pull.state !== 'open' || pull.unknownFor-- > 0;
      return [
        200,
        { ...github.json(pull), mergeable_state: isUnknown ? 'unknown' : github.isBlocked(pull) ? 'blocked' : 'clean' },
      ];
    },
    [`PATCH ${REPO}/pulls/{pull_number}`]: (at, change) => [200, github.json(Object.assign(pullAt(at), change))],
    [`PUT ${REPO}/pulls/{pull_number}/merge`]: (at, { sha, merge_method = 'merge', commit_title }) => {
      const pull = pullAt(at);
      if (sha !== github.headOf(pull)) return [409, { message: 'Head branch was modified.' }];
      const message = github.refusal(pull, merge_method);
      github.mergeCalls.push(message ? 405 : 200);
      if (message) return [405, { message }];
      github.merge(pull, merge_method, commit_title);
      return [200, { sha: pull.merged, merged: true }];
    },
    [`GET ${REPO}/pulls/{pull_number}/reviews`]: ({ pull_number }) => [
      200,
      github.reviews.filter(({ number }) => number === pull_number).map(({ review }) => review),
    ],
    [`GET ${REPO}/pulls/{pull_number}/comments`]: ({ pull_number }) => [
      200,
      github.lineComments.filter(({ number }) => number === pull_number).map(({ comment }) => comment),
    ],
  };
}

function checkRoutes(github: GithubState): Record<string, Handler> {
  const runsOn = (commit) => github.runs.filter(({ head_sha }) => head_sha === commit);
  const job = ({ id, name, head_sha, status, conclusion }) => ({ id, name, head_sha, status, conclusion });
  const unless =
    (permission: string, handle: Handler): Handler =>
    (...call) =>
      github.token.lacks.includes(permission) || (permission === 'checks' && github.token.fineGrained)
        ? DENIED
        : handle(...call);
  return {
    [`POST ${REPO}/statuses/{sha}`]: ({ sha }, status) => {
      github.statuses.unshift({ sha, status });
      return [201, status];
    },
    [`GET ${REPO}/commits/{ref}/statuses`]: ({ ref }) => [
      200,
      github.statuses.filter(({ sha }) => sha === ref).map(({ status }) => status),
    ],
    // `filter=latest` drops nothing, since each run has its own suite. The newest comes first.
    [`GET ${REPO}/commits/{ref}/check-runs`]: unless('checks', ({ ref }) => {
      const check_runs = runsOn(ref)
        .toReversed()
        .map((run) => ({ ...job(run), check_suite: { id: run.id + 2000 }, output: { summary: run.summary ?? null } }));
      return [200, { total_count: check_runs.length, check_runs }];
    }),
    [`GET ${REPO}/check-runs/{check_run_id}/annotations`]: unless('checks', ({ check_run_id }) => [
      200,
      github.runs.find(({ id }) => id === check_run_id).annotations ?? [],
    ]),
    [`GET ${REPO}/actions/runs`]: unless('actions', ({ head_sha }) => {
      const workflow_runs = runsOn(head_sha)
        .toReversed()
        .map(({ id, workflow = 1 }) => ({ id: id + 1000, check_suite_id: id + 2000, workflow_id: workflow }));
      return [200, { total_count: workflow_runs.length, workflow_runs }];
    }),
    [`GET ${REPO}/actions/runs/{run_id}/jobs`]: unless('actions', ({ run_id }) => [
      200,
      { total_count: 1, jobs: [job(github.runs.find(({ id }) => id + 1000 === run_id))] },
    ]),
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: unless('actions', ({ job_id }) => [302, `/logs/${job_id}`]),
  };
}

function ruleRoutes(github: GithubState): Record<string, Handler> {
  const required = { contexts: [REQUIRED_CHECK], checks: [{ context: REQUIRED_CHECK, app_id: null }] };
  return {
    [`GET ${REPO}`]: () => [200, { permissions: { push: true, admin: github.token.admin }, ...github.settings }],
    [`GET ${REPO}/collaborators/{username}/permission`]: ({ username }) =>
      username.endsWith('[bot]')
        ? [404, { message: 'Not a user' }]
        : [200, { permission: username === MAINTAINER ? 'admin' : 'read' }],
    [`GET ${REPO}/branches/{branch}`]: ({ branch }) => {
      if (!github.tip(branch)) return [404, { message: 'Branch not found' }];
      const enabled = github.classicOn(branch) !== undefined;
      const required_status_checks = enabled
        ? { enforcement_level: 'everyone', ...required }
        : { enforcement_level: 'off' };
      return [200, { protected: enabled, protection: { enabled, required_status_checks } }];
    },
    [`GET ${REPO}/branches/{branch}/protection`]: ({ branch }) => {
      if (!github.token.admin) return [404, { message: 'Not Found' }];
      if (github.token.lacks.includes('administration')) return DENIED;
      const { approvals = 0, linear = false, signed = false, enforceAdmins = false } = github.classicOn(branch);
      return [
        200,
        {
          required_status_checks: { strict: true, ...required },
          required_pull_request_reviews: { required_approving_review_count: approvals },
          required_linear_history: { enabled: linear },
          required_signatures: { enabled: signed },
          enforce_admins: { enabled: enforceAdmins },
        },
      ];
    },
    [`GET ${REPO}/rules/branches/{branch}`]: ({ branch }) =>
      github.isFree ? UPGRADE : [200, github.rulesets.get(branch) ?? []],
  };
}

function issueRoutes(github: GithubState): Record<string, Handler> {
  return {
    [`GET ${REPO}/issues`]: ({ labels }) => [
      200,
      [...github.issues.values()]
        .filter((issue) => issue.state === 'open' && issue.labels.includes(labels))
        .map((issue) => github.issueJson(issue)),
    ],
    [`GET ${REPO}/issues/{issue_number}`]: ({ issue_number }) =>
      github.issues.has(issue_number)
        ? [200, github.issueJson(github.issues.get(issue_number))]
        : [404, { message: 'Not Found' }],
    [`GET ${REPO}/issues/{issue_number}/events`]: ({ issue_number }) => [200, github.issues.get(issue_number).events],
    [`GET ${REPO}/issues/{issue_number}/comments`]: ({ issue_number }) => [
      200,
      github.comments.filter(({ number }) => number === issue_number).map(({ comment }) => comment),
    ],
    [`POST ${REPO}/issues/{issue_number}/comments`]: ({ issue_number }, { body }) => [
      201,
      github.addComment(issue_number, 'relay', body),
    ],
    [`PATCH ${REPO}/issues/comments/{comment_id}`]: ({ comment_id }, { body }) => {
      const found = github.comments.find(({ comment }) => comment.id === comment_id);
      return found ? [200, Object.assign(found.comment, { body, updated_at: now() })] : [404, { message: 'Not Found' }];
    },
  };
}
