import { attemptStory, type Story } from '../audit/story.js';
import type { Home } from '../config/home.js';
import { daemonView } from '../daemon/heartbeat.js';
import { openRepository, type Repository } from '../git/repository.js';
import { InputError } from '../model/errors.js';
import { commandIn, inHome, type Need } from '../model/need.js';
import type { SpecRecord } from '../model/spec-record.js';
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

/** A command that acts on this home, wherever it is pasted. */
export function commandAt({ home, name }: Site, command: string): string {
  return name ? commandIn(home.dir, command) : command;
}

/** A spec and the attempt that an address names; with no number, its latest, or 0. */
export function attemptAt({ store }: Site, id: string, number: string): { record: SpecRecord; attempt: number } {
  const record = store.spec(id);
  if (!record || !/^(?:[1-9]\d*)?$/.test(number) || Number(number) > record.attempts)
    throw new InputError('There is no such page.');
  return { record, attempt: Number(number || record.attempts) };
}

export function storyAt(site: Site, id: string, number: string): Promise<Story> {
  return attemptStory(site, id, attemptAt(site, id, number).attempt);
}

/** The page of a journal's subject, if it has one. */
export function subjectUrl(subject: string): string | undefined {
  const [, kind, name = ''] = /^(spec|plan|thread):(.+)$/s.exec(subject) ?? [];
  return kind && `/${kind}s/${encodeURIComponent(name)}`;
}

export function specUrl(id: string, attempt?: number): string {
  return `/specs/${encodeURIComponent(id)}${attempt ? `/${attempt}` : ''}`;
}

/** The part of a log or diff that ends at byte `end`; by default, its last. */
export function fileUrl({ spec, attempt }: { spec: string; attempt: number }, path: string, end?: number): string {
  return `${specUrl(spec, attempt)}/file?${new URLSearchParams({ path, ...(end && { end: String(end) }) })}`;
}
