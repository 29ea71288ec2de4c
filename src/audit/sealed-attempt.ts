import type { KeyObject } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { parseLaunchedSpec } from '../config/spec.js';
import { attemptSubjects } from '../evidence/seal.js';
import { RESULT_FILE } from '../evidence/statement.js';
import { Refusal } from '../model/errors.js';
import type { Launch, Policy, Result, Spec } from '../model/formats.js';
import { checkFormat, orThrow, parseFormat } from '../model/validate.js';
import type { Complain } from './report.js';
import { holdsExactly, type ReadEvidence, readBounded, readerOf, readStatement } from './sealed-folder.js';

/** An attempt whose files are all as they were signed. Whether its verdict follows is another matter. */
export interface SealedAttempt {
  dir: string;
  launch: Launch;
  result: Result;
  result_sha256: string;
  spec: Spec;
  policy: Policy;
  read: ReadEvidence;
}

const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

/** Throws where the signed content is not in Relay's formats. */
export async function openSealedAttempt(
  dir: string,
  expected: { key: KeyObject; sha256?: string },
  complain: Complain,
): Promise<SealedAttempt | undefined> {
  const statement = readStatement(dir, { kind: 'attempt', ...expected }, complain);
  if (!statement) return undefined;
  const launch = orThrow(checkFormat('launch', statement.predicate.launch), 'The signed launch');
  const result = orThrow(checkFormat('result', statement.predicate.result), 'The signed result');
  const result_sha256 = statement.subject.find(({ name }) => name === RESULT_FILE)?.digest.sha256 ?? '';
  if (!holdsExactly(dir, { ...result.files, [RESULT_FILE]: result_sha256 }, complain)) return undefined;

  const read = readerOf(dir, result.files);
  const disagreements = Object.entries({
    "The statement's subject is not the result's commit.": [statement.subject, attemptSubjects(result, result_sha256)],
    'result.json is not the signed result.': [JSON.parse(String(readBounded(dir, RESULT_FILE))), result],
    'launch.json is not the signed launch.': [JSON.parse(String(await read('launch.json'))), launch],
    'The result is of another attempt than the launch.': [nameOf(result), nameOf(launch)],
    'The spec is not the one that was launched.': [result.files.spec, launch.spec_sha256],
  }).filter(([, [one, other]]) => !isDeepStrictEqual(one, other));
  for (const [message] of disagreements) complain('verdict', message);
  const altered = Object.keys(launch.files).filter((path) => launch.files[path] !== result.files[path]);
  for (const path of altered) complain('changed', `${path} changed between the launch and the result.`);
  if (disagreements.length + altered.length > 0) return undefined;

  // Git would take a ref or an expression as readily as an id.
  const commits = [launch.base, ...result.rounds.flatMap(({ grade }) => grade?.candidate ?? [])];
  if (!commits.every((commit) => OBJECT_ID.test(commit))) throw new Refusal('A commit is not named by its full id.');
  const spec = parseLaunchedSpec(await read('spec'), launch);
  const policy = orThrow(parseFormat('policy', String(await read('policy.json'))), 'policy.json');
  return { dir, launch, result, result_sha256, spec, policy, read };
}

export function nameOf({ spec, attempt }: { spec: string; attempt: number }): string {
  return `${spec}/${attempt}`;
}
