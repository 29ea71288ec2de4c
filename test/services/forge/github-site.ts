import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { listen } from '../../support/listen.js';
import { answerQuery } from './github-graphql.js';
import { githubRoutes } from './github-routes.js';
import { GithubState, MAINTAINER, now, STRANGER } from './github-state.js';
import { Operation } from './openapi.js';
import { REQUIRED_CHECK, type Site } from './site.js';

const API = '/api/v3';
const PAGE = 5;

/** A stateful GitHub Enterprise Server. The test fails if a request or a reply breaks GitHub's description. */
export async function githubSite(): Promise<Site & { github: GithubState; logRequests: object[] }> {
  const [github, token, breaches] = [new GithubState(), randomUUID(), []];
  const routes = Object.entries(githubRoutes(github)).map(([route, handle]) => ({
    operation: new Operation(route),
    handle,
  }));
  onTestFinished(() => expect(breaches).toEqual([]));
  const logRequests = [];
  const logs = await listen(({ url, headers: { authorization } }, response) => {
    logRequests.push({ authorization });
    const { log } = github.runs.find(({ id }) => url === `/logs/${id}`);
    response.writeHead(log ? 200 : 404).end(log);
  });

  function serveApi(method: string, url: URL, body: Buffer, response): void {
    const sent = body.length > 0 ? JSON.parse(String(body)) : undefined;
    for (const { operation, handle } of routes) {
      const parameters = operation.request(method, url.pathname.slice(API.length), url.searchParams, sent);
      if (!parameters) continue;
      const [status, whole] = handle(parameters, sent);
      if (status === 302) return void response.writeHead(302, { location: logs.url + whole }).end();
      const { page = 1 } = parameters;
      const key = ['check_runs', 'workflow_runs'].find((name) => name in whole);
      const list = key ? whole[key] : whole;
      const cut = Array.isArray(list) ? list.slice((page - 1) * PAGE, page * PAGE) : list;
      url.searchParams.set('page', page + 1);
      if (list.length > page * PAGE) response.setHeader('link', `<${url}>; rel="next"`);
      const reply = JSON.stringify(operation.reply(status, key ? { ...whole, [key]: cut } : cut));
      return void response.writeHead(status, { 'content-type': 'application/json' }).end(reply);
    }
    throw new Error('The fake has no such operation.');
  }

  function serveGit({ method, headers }, url: URL, input: Buffer, response): void {
    const env = {
      ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: github.root, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'relay' },
      ...{ REQUEST_METHOD: method, PATH_INFO: url.pathname, QUERY_STRING: url.search.slice(1) },
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
      GIT_PROTOCOL: headers['git-protocol'],
    };
    const GUARDED = [...github.guarded.keys()].map((branch) => ` refs/heads/${branch} `).join('');
    const { stdout } = spawnSync('git', ['http-backend'], { env: { ...env, GUARDED }, input });
    const split = stdout.indexOf('\r\n\r\n');
    const fields = String(stdout.subarray(0, split)).split('\r\n');
    response
      .writeHead(200, Object.fromEntries(fields.map((field) => field.split(': '))))
      .end(stdout.subarray(split + 4));
  }

  const { url } = await listen(async (request, response) => {
    const [address, body] = [new URL(request.url, `http://${request.headers.host}`), await buffer(request)];
    const forApi = address.pathname.startsWith('/api/');
    const expected = forApi ? `token ${token}` : `Basic ${btoa(`x-access-token:${token}`)}`;
    if (request.headers.authorization !== expected) return void response.writeHead(401).end();
    try {
      if (address.pathname === '/api/graphql')
        response.end(JSON.stringify(await answerQuery(github, JSON.parse(String(body)))));
      else if (github.token.lacks.includes('contents') && request.url.endsWith('receive-pack'))
        response.writeHead(403).end();
      else if (forApi) serveApi(request.method, address, body, response);
      else serveGit(request, address, body, response);
    } catch (error) {
      breaches.push(`${request.method} ${request.url}: ${error.message}`);
      response.writeHead(400).end(error.message);
    }
  });

  const loginOf = (by) => (by === 'maintainer' ? MAINTAINER : STRANGER);
  const change = async (number: number, how) =>
    void Object.assign(github.issues.get(number), how(github.issues.get(number)), { updated_at: now() });
  const addReview = (number: number, login: string, state: string, body: string) => {
    const review = { id: github.nextId(), user: { login }, state, body, submitted_at: now() };
    github.reviews.push({ number, review });
    return review;
  };
  return {
    ...{ github, logRequests },
    ...{ kind: 'github', url, repo: `${MAINTAINER}/shop`, token, remote: github.dir },
    protect: async (branch) => void github.guarded.set(branch, {}),
    unprotect: async (branch) => void github.guarded.delete(branch),
    async report(head_sha, state, name = REQUIRED_CHECK, summary = undefined) {
      const outcome = state === 'pending' ? { status: 'in_progress' } : { status: 'completed', conclusion: state };
      github.runs.push({ id: github.nextId(), head_sha, name, summary, ...outcome });
    },
    statuses: async (commit) => github.statuses.filter(({ sha }) => sha === commit).map(({ status }) => status.context),
    pulls: async () =>
      github.pulls.map((pull) => ({
        ...pull,
        commit: github.headOf(pull),
        state: pull.merged ? 'merged' : pull.state,
      })),
    close: async (number) => void Object.assign(github.pull(number), { state: 'closed' }),
    merge: async (number, method) => github.merge(github.pull(number), method),
    review: async (number, approve, body) =>
      void addReview(number, MAINTAINER, approve ? 'APPROVED' : 'CHANGES_REQUESTED', body),
    async commentOnLine(number, path, body, by) {
      const { id, user } = addReview(number, loginOf(by), 'COMMENTED', '');
      const times = { created_at: now(), updated_at: now() };
      github.lineComments.push({
        number,
        comment: { id: github.nextId(), pull_request_review_id: id, user, path, line: 1, body, ...times },
      });
    },
    issues: {
      async open(title, body, by) {
        const number = github.nextNumber();
        github.issues.set(number, {
          number,
          title,
          body,
          author: loginOf(by),
          state: 'open',
          labels: [],
          events: [],
          updated_at: now(),
        });
        return number;
      },
      edit: (number, body) => change(number, () => ({ body, editedAt: now() })),
      label: (number, name) =>
        change(number, ({ labels, events }) => ({
          labels: [...labels, name],
          events: [
            ...events,
            { id: github.nextId(), event: 'labeled', label: { name }, actor: { login: MAINTAINER }, created_at: now() },
          ],
        })),
      unlabel: (number, name) => change(number, ({ labels }) => ({ labels: labels.filter((one) => one !== name) })),
      comment: async (number, body, by) => void github.addComment(number, loginOf(by), body),
      comments: async (number) =>
        github.comments.filter((one) => one.number === number).map(({ comment }) => comment.body),
    },
  };
}
