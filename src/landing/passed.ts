import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { authorize } from '../admission/authorize.js';
import { secretVariables } from '../agents/secrets.js';
import { parseLaunchedSpec } from '../config/spec.js';
import { attemptDir } from '../evidence/folder.js';
import { maskPolicy } from '../evidence/masked-policy.js';
import { entriesAt } from '../git/objects.js';
import type { Combination } from '../grading/combination.js';
import type { Runtime } from '../jobs/runtime.js';
import { redactorFor } from '../jobs/session.js';
import { sha256 } from '../model/digest.js';
import { Refusal } from '../model/errors.js';
import { acceptedAt, makesHighRisk } from '../model/exceptions.js';
import type { AttemptRef, Launch, Policy, Result, Spec, TrainParts } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import type { SpecRecord } from '../model/spec-record.js';
import type { By, Landing } from './context.js';
import { changedSinceSealed, type Granted } from './records.js';

/** A spec's passing attempt, as its sealed evidence tells it. */
export interface Passed {
  id: string;
  commit: string;
  base: string;
  branch: string;
  spec: Spec;
  /** The policy that it was graded under, as JSON. */
  policy: string;
  launch: Launch;
  result: Result;
}

export async function loadCombination(runtime: Runtime, { members, witnesses }: TrainParts): Promise<Combination> {
  const load = (refs: AttemptRef[]): Promise<Passed[]> =>
    Promise.all(refs.map(({ spec, attempt }) => loadPassed(runtime, { id: spec, passed_attempt: attempt })));
  return { members: await load(members), witnesses: await load(witnesses) };
}

export async function loadPassed(
  { home, store }: Runtime,
  { id, passed_attempt }: Pick<SpecRecord, 'id' | 'passed_attempt'>,
): Promise<Passed> {
  const finished = store
    .entries({ subject: specSubject(id), type: 'attempt_finished' })
    .find(({ data }) => data.attempt === passed_attempt);
  const intact = async (name: string, hash: string | undefined): Promise<Buffer> => {
    const file = join(attemptDir(home, id, passed_attempt as number), name);
    const content = await readFile(file).catch(() => undefined);
    if (!content || sha256(content) !== hash) throw changedSinceSealed(file);
    return content;
  };
  const result: Result = JSON.parse(String(await intact('result.json', finished?.data.result_sha256)));
  const launch: Launch = JSON.parse(String(await intact('launch.json', result.files['launch.json'])));
  const spec = parseLaunchedSpec(await intact('spec', launch.spec_sha256), launch);
  const policy = String(await intact('policy.json', launch.files['policy.json']));
  const { candidate, base, branch } = result as Required<Result>;
  return { id, commit: candidate, base, branch, spec, policy, launch, result };
}

/** The grant that lets this work be merged right now, or why none does. */
export async function mergeGrant({ home, config, repository }: Landing, passed: Passed): Promise<Granted | Refusal> {
  const { id, spec, launch } = passed;
  const fix = `Merge it yourself with \`relay merge ${id}\`.`;
  if (makesHighRisk(acceptedAt(launch)))
    return new Refusal('It is high-risk: a change to an installed test or a locked file was accepted.', { fix });
  const { policy } = config;
  const existsInBase = async (paths: string[]): Promise<string[]> => {
    const fromTop = (path: string): string => (policy.folder ? `${policy.folder}/${path}` : path);
    const entries = await entriesAt(repository, passed.base, paths.map(fromTop));
    return paths.filter((path) => entries.has(fromTop(path)));
  };
  const named = { name: launch.spec_file, sha256: launch.spec_sha256 };
  const verdict = await authorize({ home, policy, ...named, spec, gate: 'merge', now: new Date(), existsInBase });
  if (!verdict.ok) return new Refusal(verdict.reason, { fix });
  if (config.reviewer !== 'none') return verdict;
  return new Unreviewed('With `reviewer: none`, only the owner can merge.', { fix });
}

/** Why its gates must be passed again on the same base, if they must: they are no longer the owner's gates. */
export async function staleGates({ config }: Landing, { policy, result }: Passed, by: By): Promise<string | undefined> {
  const redact = await redactorFor(config);
  const masked = (from: Policy): unknown =>
    JSON.parse(JSON.stringify(maskPolicy(from, secretVariables(config.sandbox.env), redact)));
  // An earlier release stored the policy as it was, so both sides are masked.
  if (!isDeepStrictEqual(masked(config.policy), masked(JSON.parse(policy))))
    return 'The policy has changed since the work was graded.';
  return by === 'grant' && !result.reviewed
    ? 'The work has had no review, and relay.yaml now names a reviewer.'
    : undefined;
}

/** A grant covers the work, but does not stand in for a review. */
export class Unreviewed extends Refusal {}
