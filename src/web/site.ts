import type { Home } from '../config/home.js';
import { daemonView } from '../daemon/heartbeat.js';
import { openRepository, type Repository } from '../git/repository.js';
import { inHome, type Need } from '../model/need.js';
import { needsOf } from '../needs/needs.js';
import { openStore, type Store } from '../store/store.js';
import { Figures } from './figures.js';

/** What the pages are drawn from. */
export interface Site {
  home: Home;
  store: Store;
  repository: Repository;
  figures: Figures;
  /** Set where it is one of several. */
  name?: string;
}

export async function openSite(home: Home): Promise<Site> {
  const store = openStore(home.database);
  return { home, store, repository: await openRepository({ mirror: home.mirror }), figures: new Figures(store) };
}

export function needsAt({ home, store, name }: Site): Need[] {
  return needsOf(home, store, daemonView(home, store)).map((need) => (name ? inHome(need, home.dir) : need));
}

export function specUrl(id: string, attempt?: number): string {
  return `/specs/${encodeURIComponent(id)}${attempt ? `/${attempt}` : ''}`;
}

/** The part of a log or diff that ends at byte `end`; by default, its last. */
export function fileUrl({ spec, attempt }: { spec: string; attempt: number }, path: string, end?: number): string {
  return `${specUrl(spec, attempt)}/file?${new URLSearchParams({ path, ...(end && { end: String(end) }) })}`;
}
