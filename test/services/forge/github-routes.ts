import { type GithubState, MAINTAINER } from './github-state.js';
import { REQUIRED_CHECK } from './site.js';

const REPO = '/repos/{owner}/{repo}';

// biome-ignore lint/suspicious/noExplicitAny: checked against GitHub's description
type Handler = (parameters: any, body: any) => [status: number, reply: unknown];

/** By operation. A list is given whole, and the server cuts it into pages. */
export function githubRoutes(github: GithubState): Record<string, Handler> {
  const pullAt = ({ pull_number }) => github.pulls[pull_number - 1];
  const required = { contexts: [REQUIRED_CHECK], checks: [{ context: REQUIRED_CHECK, app_id: null }] };
  return {
    [`GET ${REPO}`]: () => [200, { permissions: { push: true }, allow_merge_commit: true }],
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
      github.pulls.push({ ...asked, number: github.pulls.length + 1, state: 'open' });
      return [201, github.json(github.pulls.at(-1))];
    },
    [`GET ${REPO}/pulls/{pull_number}`]: (at) => [200, github.json(pullAt(at))],
    [`PATCH ${REPO}/pulls/{pull_number}`]: (at, change) => [200, github.json(Object.assign(pullAt(at), change))],
    [`PUT ${REPO}/pulls/{pull_number}/merge`]: (at, { sha, merge_method = 'merge', commit_title }) => {
      const pull = pullAt(at);
      if (sha !== github.headOf(pull)) return [409, { message: 'Head branch was modified.' }];
      if (pull.state !== 'open' || (github.guarded.has(pull.base) && !github.isGreen(sha)))
        return [405, { message: 'Not mergeable.' }];
      github.merge(pull, merge_method, commit_title);
      return [200, { sha: pull.merged, merged: true }];
    },
    [`GET ${REPO}/pulls/{pull_number}/reviews`]: ({ pull_number }) => [
      200,
      github.reviews.filter(({ number }) => number === pull_number).map(({ review }) => review),
    ],
    [`GET ${REPO}/pulls/{pull_number}/reviews/{review_id}/comments`]: () => [200, []],
    [`GET ${REPO}/collaborators/{username}/permission`]: ({ username }) => [
      200,
      { permission: username === MAINTAINER ? 'admin' : 'read' },
    ],
    [`POST ${REPO}/statuses/{sha}`]: ({ sha }, status) => {
      github.statuses.unshift({ sha, status });
      return [201, status];
    },
    [`GET ${REPO}/commits/{ref}/statuses`]: ({ ref }) => [
      200,
      github.statuses.filter(({ sha }) => sha === ref).map(({ status }) => status),
    ],
    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ ref }) => {
      const check_runs = github.runs.filter(({ head_sha }) => head_sha === ref);
      return [200, { total_count: check_runs.length, check_runs }];
    },
    [`GET ${REPO}/branches/{branch}`]: ({ branch }) => {
      if (!github.tip(branch)) return [404, { message: 'Branch not found' }];
      const enabled = github.guarded.has(branch);
      const required_status_checks = enabled
        ? { enforcement_level: 'everyone', ...required }
        : { enforcement_level: 'off' };
      return [200, { protected: enabled, protection: { enabled, required_status_checks } }];
    },
    [`GET ${REPO}/branches/{branch}/protection`]: () => [
      200,
      { required_status_checks: { strict: false, ...required } },
    ],
    [`GET ${REPO}/rules/branches/{branch}`]: () => [200, []],
  };
}
