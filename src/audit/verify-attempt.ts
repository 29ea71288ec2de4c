import type { KeyObject } from 'node:crypto';
import { feedbackGateOf, feedbackProblem } from '../admission/feedback.js';
import { recheckAuthority, recheckWaiver } from '../admission/recheck.js';
import type { Repository } from '../git/repository.js';
import { rejudge } from '../grading/rejudge.js';
import { messageOf } from '../model/errors.js';
import { proofInputsOf } from '../model/facts.js';
import { agentProblems } from './agents.js';
import { outcomeProblems } from './outcome.js';
import type { Complain } from './report.js';
import { reviewProblems } from './reviews.js';
import { openSealedAttempt, type SealedAttempt } from './sealed-attempt.js';

/** What the auditor believes before looking. */
export interface Trust {
  key: KeyObject;
  /** The owners' keys, in place of the allowed_signers that each attempt recorded. */
  signers?: Buffer;
}

export interface AttemptCheck extends Trust {
  dir: string;
  /** Of the attestation, by the journal. */
  sha256?: string;
  /** Gives a repository that holds the attempt's commits. It is asked only once the files are known to be intact. */
  repository(attempt: SealedAttempt): Promise<Repository>;
}

/** Checks signature and hashes, then works the verdict out again. It runs nothing from the evidence. */
export async function verifyAttempt(check: AttemptCheck, complain: Complain): Promise<SealedAttempt | undefined> {
  try {
    const attempt = await openSealedAttempt(check.dir, check, complain);
    if (!attempt) return undefined;
    for (const problem of await authorityProblems(attempt, check)) complain('authority', problem);
    for (const problem of outcomeProblems(attempt.launch, attempt.result)) complain('verdict', problem);
    for (const problem of agentProblems(attempt.launch, attempt.result)) complain('verdict', problem);
    for (const problem of await reviewProblems(attempt)) complain('verdict', problem);
    for (const problem of await gradeProblems(attempt, check)) complain('verdict', problem);
    return attempt;
  } catch (error) {
    return void complain('format', messageOf(error));
  }
}

async function authorityProblems(
  { launch, result, spec, policy, read }: SealedAttempt,
  trust: Trust,
): Promise<string[]> {
  const { authority, waivers, acceptances = [] } = launch;
  const asOfLaunch = {
    allowedSigners: trust.signers ?? (await read('allowed_signers')),
    homeId: launch.home,
    sha256: launch.spec_sha256,
    at: new Date(launch.launched_at),
  };
  const problems = await recheckAuthority({
    ...asOfLaunch,
    authority,
    signed: await read(authority.kind),
    spec,
    policy,
  });
  if (spec.id !== launch.spec) problems.push(`The approved spec is ${spec.id}, not ${launch.spec}.`);
  for (const use of [...waivers, ...acceptances]) {
    problems.push(...(await recheckWaiver({ ...asOfLaunch, signed: await read(use.file), specId: spec.id }, use)));
  }
  for (const feedback of [launch, ...result.rounds].flatMap((part) => part.feedback ?? [])) {
    const problem = await feedbackProblem(feedback, feedbackGateOf(launch, asOfLaunch.allowedSigners));
    if (problem) problems.push(`The feedback of ${feedback.at} ${problem}.`);
  }
  return problems;
}

async function gradeProblems(attempt: SealedAttempt, check: AttemptCheck): Promise<string[]> {
  const { launch, result, spec, policy, read } = attempt;
  const { baseline, rounds } = result;
  if (!rounds.some(({ grade }) => grade)) return [];
  if (!baseline) return ['A commit was graded, but there is no baseline.'];
  const repository = await check.repository(attempt);
  const problems: string[] = [];
  for (const one of rounds) {
    const { round, grade } = one;
    if (!grade) continue;
    const inputs = proofInputsOf(launch, one);
    const found = await rejudge({ repository, base: launch.base, spec, policy, baseline, grade, read, ...inputs });
    problems.push(...found.map((problem) => `Round ${round}: ${problem}`));
  }
  return problems;
}
