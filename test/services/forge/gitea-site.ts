import { randomUUID } from 'node:crypto';
import { until } from '../../support/watch.js';
import { exported } from '../support/environment.js';
import { type Person, REQUIRED_CHECK, type Site } from './site.js';

/** A new repository of the administrator's, where Relay has an account with write access. */
export async function giteaSite(): Promise<Site> {
  const [url, admin] = [exported('RELAY_TEST_GITEA', 'gitea'), exported('RELAY_TEST_GITEA_ADMIN', 'gitea')];
  const send = (method: string, path: string, body?: object, login = admin) => {
    const headers = { authorization: `Basic ${btoa(login)}`, 'content-type': 'application/json' };
    return fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  };
  const ask = async (...call: Parameters<typeof send>) => {
    const reply = await send(...call);
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${call[0]} ${call[1]}: ${reply.status} ${text}`);
    return text && JSON.parse(text);
  };
  const all = async (path: string, page = 1) => {
    const items = await ask('GET', `${path}&page=${page}`);
    return items?.length ? [...items, ...(await all(path, page + 1))] : [];
  };

  const [name, password] = [`r${randomUUID().slice(0, 8)}`, randomUUID()];
  const [maintainer] = admin.split(':');
  const at = `/repos/${maintainer}/${name}`;
  const logins = { maintainer: admin, stranger: `s${name}:${password}` };
  const addUser = (username: string) =>
    ask('POST', '/admin/users', { username, password, email: `${username}@example.com`, must_change_password: false });
  let stranger: Promise<unknown> | undefined;
  const as = async (by: Person) => {
    if (by === 'maintainer') return logins.maintainer;
    stranger ??= addUser(`s${name}`).then(() => ask('PUT', `${at}/collaborators/s${name}`, { permission: 'read' }));
    await stranger;
    return logins.stranger;
  };
  const labels = new Map<string, number>();
  await addUser(name);
  await ask('POST', '/user/repos', { name, private: true, default_branch: 'main' });
  await ask('PUT', `${at}/collaborators/${name}`, { permission: 'write' });
  const { sha1 } = await ask(
    'POST',
    `/users/${name}/tokens`,
    { name, scopes: ['write:repository', 'write:issue'] },
    `${name}:${password}`,
  );

  return {
    kind: 'gitea',
    url,
    repo: `${maintainer}/${name}`,
    token: sha1,
    remote: `${url.replace('//', `//${admin}@`)}/${maintainer}/${name}.git`,
    protect: (rule_name) =>
      ask('POST', `${at}/branch_protections`, {
        rule_name,
        ...{ enable_push: true, enable_push_whitelist: true, push_whitelist_usernames: [maintainer] },
        ...{ enable_status_check: true, status_check_contexts: [REQUIRED_CHECK] },
      }),
    unprotect: (rule) => ask('DELETE', `${at}/branch_protections/${rule}`),
    report: (commit, state, context = REQUIRED_CHECK, description = '') =>
      ask('POST', `${at}/statuses/${commit}`, { state, context, description }),
    statuses: async (commit) => (await all(`${at}/commits/${commit}/statuses?`)).map(({ context }) => context),
    pulls: async () =>
      (await all(`${at}/pulls?state=all`))
        .map(({ number, head, base, title, body, state, merged }) => ({
          ...{ number, title, body, head: head.label, base: base.ref, commit: head.sha },
          state: merged ? 'merged' : state,
        }))
        .sort((a, b) => a.number - b.number),
    close: (number) => ask('PATCH', `${at}/pulls/${number}`, { state: 'closed' }),
    // It answers 405 until its own check for conflicts has ended.
    merge: async (number, Do) =>
      void (await until(async () => (await send('POST', `${at}/pulls/${number}/merge`, { Do })).ok)),
    review: (number, approve, body) =>
      ask('POST', `${at}/pulls/${number}/reviews`, { event: approve ? 'APPROVED' : 'REQUEST_CHANGES', body }),
    commentOnLine: async (number, path, body, by) =>
      ask(
        'POST',
        `${at}/pulls/${number}/reviews`,
        { event: 'COMMENT', comments: [{ path, body, new_position: 1 }] },
        await as(by),
      ),
    issues: {
      open: async (title, body, by = 'stranger') =>
        (await ask('POST', `${at}/issues`, { title, body }, await as(by))).number,
      edit: async (number, body) => ask('PATCH', `${at}/issues/${number}`, { body }, await as('stranger')),
      async label(number, label) {
        if (!labels.has(label))
          labels.set(label, (await ask('POST', `${at}/labels`, { name: label, color: '#00aabb' })).id);
        await ask('POST', `${at}/issues/${number}/labels`, { labels: [labels.get(label)] });
      },
      unlabel: (number, label) => ask('DELETE', `${at}/issues/${number}/labels/${labels.get(label)}`),
      comment: async (number, body, by = 'stranger') =>
        ask('POST', `${at}/issues/${number}/comments`, { body }, await as(by)),
      comments: async (number) => (await ask('GET', `${at}/issues/${number}/comments`)).map(({ body }) => body),
    },
  };
}
