import { allHomes } from '../config/all-homes.js';
import { daemonStatus } from '../daemon/heartbeat.js';
import { explain } from '../model/errors.js';
import { Html, linkedBelow } from './html.js';
import { livePage } from './pages/frame.js';
import { homesPage, type NamedSite, rootOf } from './pages/homes.js';
import {
  HTML,
  jsonReply,
  liveScript,
  type Refresh,
  type Reply,
  type Router,
  routerOf,
  textReply,
  versionOf,
} from './routes.js';
import { openSite } from './site.js';

/** Every home's own pages below `/homes/NAME/`, and all of them together at the top. */
export function routerOfAll(flag: string | undefined, refresh: Refresh): Router {
  const opened = new Map<string, NamedSite>();
  /** Listed afresh, since a home may register at any time. */
  const look = async (): Promise<{ sites: NamedSite[]; broken: string[] }> => {
    const [sites, broken] = [[] as NamedSite[], [] as string[]];
    for (const home of await allHomes(flag, (reason) => broken.push(reason))) {
      try {
        const site = { ...(opened.get(home.dir) ?? (await openSite(home))), name: home.name };
        sites.push(opened.set(home.dir, site).get(home.dir) as NamedSite);
      } catch (error) {
        broken.push(`${home.name}: ${explain(error)}`);
      }
    }
    return { sites, broken };
  };
  const standing = (sites: NamedSite[]): { running: boolean; paused: string | null } => {
    const daemons = sites.map(({ home, store }) => daemonStatus(home, store));
    return {
      running: daemons.every(({ running }) => running),
      paused: daemons.find(({ paused }) => paused)?.paused ?? null,
    };
  };

  return {
    async health(): Promise<Reply> {
      const { running, paused } = standing(
        [...opened.values()].length > 0 ? [...opened.values()] : (await look()).sites,
      );
      return jsonReply({ ok: true, daemon: running, paused: paused !== null });
    },
    async route(url): Promise<Reply> {
      if (url.pathname === '/live.js') return liveScript();
      const { sites, broken } = await look();
      const site = sites.find((one) => url.pathname.startsWith(`${rootOf(one)}/`));
      if (site) {
        const inner = new URL(`${url.origin}${url.pathname.slice(rootOf(site).length)}${url.search}`);
        const reply = await routerOf(site, refresh).route(inner);
        return reply.type === HTML ? { ...reply, body: linkedBelow(rootOf(site), new Html(reply.body)).source } : reply;
      }
      for (const { home, store } of sites) await refresh(home, store);
      if (url.pathname === '/version') return textReply(200, JSON.stringify([sites.map(versionOf), broken]));
      if (url.pathname !== '/') return textReply(404, 'There is no such page.');
      return {
        status: 200,
        type: HTML,
        body: livePage(await homesPage(sites, broken, url.searchParams), standing(sites), 'all'),
      };
    },
  };
}
