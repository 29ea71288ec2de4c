import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { authorize } from '../admission/authorize.js';
import { parseLaunchedSpec } from '../config/spec.js';
import { attemptDir } from '../evidence/folder.js';
import { entriesAt } from '../git/objects.js';
import { sha256 } from '../model/digest.js';
import { Refusal } from '../model/errors.js';
import type { Launch, Result, Spec } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import type { EventOf } from '../model/spec-events.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { Landing } from './context.js';
import { changedSinceSealed, type Granted } from './records.js';

/** A spec's passing attempt, as its sealed evidence tells it. */
export interface Passed {
  id: string;
  commit: string;
  base: string;
  branch: string;
  spec: Spec;
  launch: Launch;
  result: Result;
}

/** For a spec in the state `passed`, whose last attempt is therefore the one that passed. */
export async function loadPassed({ home, store }: Landing, { id, passed_attempt }: SpecRecord): Promise<Passed> {
  const finished = store.last<EventOf<'attempt_finished'>>({ subject: specSubject(id), type: 'attempt_finished' });
  const intact = async (name: string, hash: string | undefined): Promise<Buffer> => {
    const file = join(attemptDir(home, id, passed_attempt as number), name);
    const content = await readFile(file).catch(() => undefined);
    if (!content || sha256(content) !== hash) throw changedSinceSealed(file);
    return content;
  };
  const result: Result = JSON.parse(String(await intact('result.json', finished?.data.result_sha256)));
  const launch: Launch = JSON.parse(String(await intact('launch.json', result.files['launch.json'])));
  const spec = parseLaunchedSpec(await intact('spec', launch.spec_sha256), launch);
  const { candidate, base, branch } = result as Required<Result>;
  return { id, commit: candidate, base, branch, spec, launch, result };
}

/** The grant that lets this work be merged right now, or why none does. */
export async function mergeGrant({ home, config, repository }: Landing, passed: Passed): Promise<Granted | Refusal> {
  const { id, spec, launch, result } = passed;
  const fix = `Merge it yourself with \`relay merge ${id}\`.`;
  const { policy } = config;
  const existsInBase = async (paths: string[]): Promise<string[]> => {
    const fromTop = (path: string): string => (policy.folder ? `${policy.folder}/${path}` : path);
    const entries = await entriesAt(repository, passed.base, paths.map(fromTop));
    return paths.filter((path) => entries.has(fromTop(path)));
  };
  const named = { name: launch.spec_file, sha256: launch.spec_sha256 };
  const verdict = await authorize({ home, policy, ...named, spec, gate: 'merge', now: new Date(), existsInBase });
  if (!verdict.ok) return new Refusal(verdict.reason, { fix });
  if (result.reviewed && config.reviewer !== 'none') return verdict;
  return new Unreviewed('With `reviewer: none`, only the owner can merge.', { fix });
}

/** A grant covers the work, but does not stand in for a review. */
export class Unreviewed extends Refusal {}
