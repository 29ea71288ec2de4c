import { isDeepStrictEqual } from 'node:util';
import type { AgentRun, Launch, Result } from '../model/formats.js';

/** Where an agent that ran, or the limits that it ran under, are not those that the launch names. */
export function agentProblems(launch: Launch, { rounds }: Result): string[] {
  const problemOf = (role: 'worker' | 'reviewer', { agent, settings }: AgentRun): string | undefined => {
    const named = launch[role];
    if (named === 'none') return `a ${role} ran, but the launch names none`;
    // Runs name their settings where the launch has a limit on tokens. Earlier evidence is judged without them.
    if (!settings)
      return launch.limits.tokens === undefined ? undefined : `the ${role}'s run does not name its settings`;
    if (agent !== named.agent || !isDeepStrictEqual(settings.agent, named))
      return `the ${role} that ran is not the one that the launch names`;
    if (isDeepStrictEqual({ ...settings.limits, ...launch.limits }, settings.limits)) return undefined;
    return `the ${role} ran under other limits than the launch gives`;
  };
  return rounds.flatMap(({ round, worker, review }) =>
    [worker && problemOf('worker', worker), ...(review?.runs ?? []).map((run) => problemOf('reviewer', run))].flatMap(
      (problem) => (problem ? `In round ${round}, ${problem}.` : []),
    ),
  );
}
