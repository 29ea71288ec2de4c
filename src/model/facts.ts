import { type AgentConfig, isVendor, type Limits } from './config.js';
import { sha256 } from './digest.js';
import { acceptedAt } from './exceptions.js';
import type { AgentFacts, Exception, Grade, Launch, LaunchLimits, OwnerFeedback, Proof, Round } from './formats.js';
import { stated } from './stated.js';

/** An agent as evidence names it. */
export function factsOf(agent: AgentConfig): AgentFacts {
  const { model, args, effort, instructions } = agent;
  const started = isVendor(agent) ? { auth: agent.auth } : { run: agent.run, api: agent.api };
  const facts = { agent: agent.agent, model, ...started, args, effort };
  return stated({ ...facts, instructions_sha256: instructions && sha256(instructions) });
}

/** Limits as evidence gives them. */
export function limitFactsOf({ reviewRounds, reviewRetries, timeoutMs, stallMs, usd, tokens }: Limits): LaunchLimits {
  return {
    review_rounds: reviewRounds,
    review_retries: reviewRetries,
    timeout_ms: timeoutMs,
    stall_ms: stallMs,
    usd,
    tokens,
  };
}

/** Who last worked on an attempt's change: its own worker if that ran, or else the one that made its seed. */
export function workerOf({ worker, seed }: Launch, rounds: { worker?: unknown }[]): AgentFacts | undefined {
  return rounds.some((round) => round.worker) ? worker : seed?.worker;
}

/** The proof that goes with this work to a later attempt. */
export function keptProof(grade: Grade | undefined, attempt: number): Proof | undefined {
  if (grade?.proof?.status !== 'proven') return undefined;
  const { status, tests, visible, hidden, from_attempt = attempt } = grade.proof;
  return { status, tests, visible, hidden, from_attempt };
}

/** What a recorded round's grade depended on, for judging it again. */
export function proofInputsOf(
  launch: Launch,
  { worker, grade }: Round,
): { earlierProof?: Proof; mutantsToRun: number; signed: Exception[] } {
  return {
    earlierProof: worker ? undefined : launch.seed?.proof,
    mutantsToRun: grade?.proof?.mutation?.run ?? 0,
    signed: acceptedAt(launch),
  };
}

/** All the owner's feedback that an attempt's agents have been shown. */
export function feedbackIn({ feedback = [] }: Launch, rounds: Round[]): OwnerFeedback[] {
  return [...feedback, ...(rounds.findLast((round) => round.feedback)?.feedback ?? [])];
}
