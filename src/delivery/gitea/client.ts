import { EnvironmentError } from '../../model/errors.js';
import type { Connection } from '../forge-api.js';

/** Each path is below the repository's own. */
export interface Client {
  send(method: string, path: string, body?: object): Promise<Response>;
  ask<T>(method: string, path: string, body?: object): Promise<T>;
  all<T>(path: string, query?: string): Promise<T[]>;
}

const MAX_PAGES = 1000;

export function connect({ config, token, transport, signal }: Connection): Client {
  const headers = {
    ...(token && { authorization: `token ${token}` }),
    accept: 'application/json',
    'content-type': 'application/json',
  };
  const send: Client['send'] = (method, path, body) => {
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
  return { send, ask, all };
}
