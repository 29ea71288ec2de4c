import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { listen } from '../../support/listen.js';
import { githubRoutes } from './github-routes.js';
import { GithubState, MAINTAINER } from './github-state.js';
import { Operation } from './openapi.js';
import { REQUIRED_CHECK, type Site } from './site.js';

const API = '/api/v3';
const PAGE = 5;

/** A stateful GitHub Enterprise Server. The test fails if a request or a reply breaks GitHub's description. */
export async function githubSite(): Promise<Site> {
  const [github, token, breaches] = [new GithubState(), randomUUID(), []];
  const routes = Object.entries(githubRoutes(github)).map(([route, handle]) => ({
    operation: new Operation(route),
    handle,
  }));
  onTestFinished(() => expect(breaches).toEqual([]));

  function serveApi(method: string, url: URL, body: Buffer, response): void {
    const sent = body.length > 0 ? JSON.parse(String(body)) : undefined;
    for (const { operation, handle } of routes) {
      const parameters = operation.request(method, url.pathname.slice(API.length), url.searchParams, sent);
      if (!parameters) continue;
      const [status, whole] = handle(parameters, sent);
      const { page = 1 } = parameters;
      const list = whole.check_runs ?? whole;
      const cut = Array.isArray(list) ? list.slice((page - 1) * PAGE, page * PAGE) : list;
      url.searchParams.set('page', page + 1);
      if (list.length > page * PAGE) response.setHeader('link', `<${url}>; rel="next"`);
      const reply = JSON.stringify(operation.reply(status, whole.check_runs ? { ...whole, check_runs: cut } : cut));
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
    const GUARDED = [...github.guarded].map((branch) => ` refs/heads/${branch} `).join('');
    const { stdout } = spawnSync('git', ['http-backend'], { env: { ...env, GUARDED }, input });
    const split = stdout.indexOf('\r\n\r\n');
    const fields = String(stdout.subarray(0, split)).split('\r\n');
    response
      .writeHead(200, Object.fromEntries(fields.map((field) => field.split(': '))))
      .end(stdout.subarray(split + 4));
  }

  const { url } = await listen(async (request, response) => {
    const [address, body] = [new URL(request.url, `http://${request.headers.host}`), await buffer(request)];
    const forApi = address.pathname.startsWith(API);
    const expected = forApi ? `token ${token}` : `Basic ${btoa(`x-access-token:${token}`)}`;
    if (request.headers.authorization !== expected) return void response.writeHead(401).end();
    try {
      if (forApi) serveApi(request.method, address, body, response);
      else serveGit(request, address, body, response);
    } catch (error) {
      breaches.push(`${request.method} ${request.url}: ${error.message}`);
      response.writeHead(400).end(error.message);
    }
  });

  return {
    ...{ kind: 'github', url, repo: `${MAINTAINER}/shop`, token, remote: github.dir },
    protect: async (branch) => void github.guarded.add(branch),
    unprotect: async (branch) => void github.guarded.delete(branch),
    async report(head_sha, state, name = REQUIRED_CHECK, summary = '') {
      const earlier = github.runs.findIndex((run) => run.head_sha === head_sha && run.name === name);
      if (earlier !== -1) github.runs.splice(earlier, 1);
      const outcome = state === 'pending' ? { status: 'in_progress' } : { status: 'completed', conclusion: state };
      github.runs.push({ head_sha, name, output: { summary }, ...outcome });
    },
    statuses: async (commit) => github.statuses.filter(({ sha }) => sha === commit).map(({ status }) => status.context),
    pulls: async () =>
      github.pulls.map((pull) => ({
        ...pull,
        commit: github.headOf(pull),
        state: pull.merged ? 'merged' : pull.state,
      })),
    close: async (number) => void Object.assign(github.pulls[number - 1], { state: 'closed' }),
    merge: async (number, method) => github.merge(github.pulls[number - 1], method),
    async review(number, approve, body) {
      const state = approve ? 'APPROVED' : 'CHANGES_REQUESTED';
      github.reviews.push({
        number,
        review: { id: github.reviews.length + 1, user: { login: MAINTAINER }, state, body },
      });
    },
  };
}
