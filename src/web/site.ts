import type { Home } from '../config/home.js';
import { daemonView } from '../daemon/heartbeat.js';
import type { Repository } from '../git/repository.js';
import type { Need } from '../model/need.js';
import { needsOf } from '../needs/needs.js';
import type { Store } from '../store/store.js';
import type { Figures } from './figures.js';

/** What the pages are drawn from. */
export interface Site {
  home: Home;
  store: Store;
  repository: Repository;
  figures: Figures;
}

export function needsAt({ home, store }: Site): Need[] {
  return needsOf(home, store, daemonView(home, store));
}

export function specUrl(id: string, attempt?: number): string {
  return `/specs/${encodeURIComponent(id)}${attempt ? `/${attempt}` : ''}`;
}

/** The part of a log or diff that ends at byte `end`; by default, its last. */
export function fileUrl({ spec, attempt }: { spec: string; attempt: number }, path: string, end?: number): string {
  return `${specUrl(spec, attempt)}/file?${new URLSearchParams({ path, ...(end && { end: String(end) }) })}`;
}
