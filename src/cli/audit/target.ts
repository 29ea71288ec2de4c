import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import bytes from 'bytes';
import { type Home, homePaths, locateHome } from '../../config/home.js';
import { InputError } from '../../model/errors.js';
import { openStore, type Store } from '../../store/store.js';

const ATTEMPT_NAME = /^([\w][\w.-]*)(?:\/(\d+))?\/?$/;

export interface AttemptName {
  spec: string;
  attempt?: number;
}

/** A name that the home has evidence under is an attempt, even where a file has that name too. */
export function namesFile(target: string, homeFlag: string | undefined): boolean {
  const home = locateHome(homeFlag);
  const [, spec] = ATTEMPT_NAME.exec(target) ?? [];
  if (home && spec && existsSync(join(homePaths(home).evidence, spec))) return false;
  const stats = statSync(target, { throwIfNoEntry: false });
  return stats ? stats.isFile() || !spec || existsSync(join(target, 'attestation.json')) : false;
}

export function parseAttemptName(target: string): AttemptName {
  const [, spec, number] = ATTEMPT_NAME.exec(target) ?? [];
  if (!spec) {
    throw new InputError(`${target} is neither a file nor an attempt.`, {
      fix: 'Name an attempt as SPEC/N, such as fix-slugs/2.',
    });
  }
  return { spec, attempt: number === undefined ? undefined : Number(number) };
}

/** With no number, the latest. */
export function knownAttempt(store: Store, { spec, attempt }: AttemptName): Required<AttemptName> {
  const record = store.spec(spec);
  if (!record) throw new InputError(`There is no spec or file ${spec}.`, { fix: '`relay status` lists the specs.' });
  const number = attempt ?? record.attempts;
  if (number >= 1 && number <= record.attempts) return { spec, attempt: number };
  const has = record.attempts > 0 ? `attempt ${number}; its latest is ${record.attempts}` : 'attempt yet';
  throw new InputError(`${spec} has no ${has}.`, { fix: `\`relay show ${spec}\` tells where it stands.` });
}

export async function withStore<T>(home: Home, work: (store: Store) => T | Promise<T>): Promise<T> {
  const store = openStore(home.database);
  try {
    return await work(store);
  } finally {
    store.close();
  }
}

export function parseMaxSize(text: string): number {
  const size = /^\d+(\.\d+)? ?([kmgt]?b)?$/i.test(text) ? bytes.parse(text) : null;
  if (!size) throw new InputError(`--max-size takes a size such as 8GB, not ${text}.`);
  return size;
}
