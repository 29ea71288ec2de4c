import type { Authority, Launch, OwnerFeedback } from '../model/formats.js';
import { openStatement, type Trust } from './statement.js';

/** The spec that feedback must be for, and the authority that it runs under. */
export interface FeedbackGate extends Trust {
  specId: string;
  sha256: string;
  authority: Authority['kind'];
}

/** Feedback needs the same authority as its spec: a signature, unless a grant lets the spec itself run without one. */
export async function feedbackProblem(
  { text, signed }: Omit<OwnerFeedback, 'at'>,
  gate: FeedbackGate,
): Promise<string | undefined> {
  if (signed === undefined) return gate.authority === 'grant' ? undefined : 'is not signed';
  const opened = await openStatement('feedback', Buffer.from(signed), gate);
  if ('problem' in opened) return opened.problem;
  const { statement } = opened;
  if (statement.spec !== gate.specId || statement.sha256 !== gate.sha256)
    return 'is for another spec, or another version of it';
  return statement.text === text ? undefined : 'was signed with other words';
}

/** No agent is shown any other. */
export async function authorizedFeedback(given: OwnerFeedback[], gate: FeedbackGate): Promise<OwnerFeedback[]> {
  const problems = await Promise.all(given.map((one) => feedbackProblem(one, gate)));
  return given.filter((_, index) => !problems[index]);
}

type Launched = Pick<Launch, 'home' | 'spec' | 'spec_sha256' | 'authority' | 'launched_at'>;

export function feedbackGateOf(launch: Launched, allowedSigners: Uint8Array): FeedbackGate {
  const { home: homeId, spec: specId, spec_sha256: sha256, authority, launched_at } = launch;
  return { allowedSigners, homeId, specId, sha256, authority: authority.kind, at: new Date(launched_at) };
}
