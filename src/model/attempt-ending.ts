import type { AgentFacts, Author, Exception, Finding, Outcome, SecretFinding, Seed } from './formats.js';

/** Work that passes as it stands, with these restored or locked files in its way; or with none, the lack of proof. */
export interface Obstructed {
  attempt: number;
  base: string;
  commit: string;
  paths: string[];
  worker?: AgentFacts;
}

/** Work that passes as it stands, and goes on once the owner has accepted these exceptions. */
export interface Acceptable {
  attempt: number;
  base: string;
  commit: string;
  exceptions: Exception[];
  secrets: SecretFinding[];
  /** Why it does not pass without them, for a worker. */
  feedback: string;
}

/** How an attempt ended, as far as the queue needs to know. */
export interface AttemptEnding {
  outcome: Outcome;
  /** For the owner. It may name hidden tests. */
  reason: string;
  /** The same for agents and notices. Default: `reason`. */
  feedback?: string;
  /** Equal for the same failure, whatever the prose. */
  signature?: string;
  passed?: { base: string; commit: string; branch: string };
  question?: string;
  /** The worker found its plan to be wrong. */
  replan?: boolean;
  /** Blockers that only the owner can settle. */
  contested?: Finding[];
  /** Where to go on from once the owner has acted. */
  resume?: Seed;
  obstructed?: Obstructed;
  acceptable?: Acceptable;
  /** The base could not run its tests. It stands for that base, policy and sandbox, on which a retry goes ahead. */
  broken_base?: string;
  author?: Author;
  /** The approval or grant no longer held at delivery. */
  unauthorized?: boolean;
  /** The owner changed the settings that it was stuck on, so another attempt follows under the new ones. */
  superseded?: boolean;
}
