import { once } from 'node:events';
import { request as send } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { makeShop } from '../../landing/shop.js';
import { listen } from '../../support/listen.js';
import { writeFiles } from '../../support/temp.js';
import type { Site } from './site.js';

/** What a test may do to a write, or with `reads` to any call, on its way to the forge: send it twice, or lose its reply. */
export type Meddle = (write: string, body: string) => 'twice' | 'lose' | undefined;

/** The shop on a forge, with both branches protected. Relay reaches the forge through a proxy that can meddle. */
export async function hostedShop(site: Site, config: object = {}, forgeSettings: object = {}) {
  const wire: { meddle?: Meddle; reads?: boolean; beforeLoss?: () => void } = {};
  const proxy = await listen(async (request, response) => {
    const { method, url, headers } = request;
    const body = await buffer(request);
    const pass = async () => (await once(send(site.url + url, { method, headers }).end(body), 'response'))[0];
    const writes = method !== 'GET' && !url.endsWith('git-upload-pack');
    const fate = writes || wire.reads ? wire.meddle?.(`${method} ${url}`, body.toString('latin1')) : undefined;
    if (fate) await buffer(await pass());
    if (fate === 'lose') {
      wire.beforeLoss?.();
      return void response.destroy();
    }
    const reply = await pass();
    reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  });
  const forge = { kind: site.kind, url: proxy.url, repo: site.repo, token_env: 'FORGE_TOKEN', ...forgeSettings };
  const owner = await makeShop({ forge, ...config });
  owner.env.FORGE_TOKEN = site.token;

  const git = async (...args: string[]) => (await execa('git', args, { cwd: owner.repo.dir })).stdout;
  await git('push', '-q', site.remote, 'main', 'main:ready-for-main');
  for (const branch of ['main', 'ready-for-main']) await site.protect(branch);
  const fetch = async (branch: string) => {
    await git('fetch', '-q', site.remote, branch);
    return git('rev-parse', 'FETCH_HEAD');
  };

  return {
    owner,
    wire,
    forge,
    url: proxy.url,
    fetch,
    files: async (branch: string) => (await git('ls-tree', '--name-only', `${await fetch(branch)}:src`)).split('\n'),
    pullFor: async (head: string) => (await site.pulls()).findLast((pull) => pull.head === head),
    /** CI passes on the head of each open pull request. */
    async runCi() {
      for (const { state, head } of await site.pulls())
        if (state === 'open') await site.report(await fetch(head), 'success');
    },
    /** The maintainer pushes one commit. */
    async pushTo(branch: string, files: Record<string, string>) {
      await git('switch', '-q', '--detach', await fetch(branch));
      writeFiles(owner.repo.dir, files);
      const commit = owner.repo.commit({});
      await git('push', '-q', site.remote, `${commit}:refs/heads/${branch}`);
      return commit;
    },
  };
}
