import type { Limits } from '../model/config.js';
import type { AgentRun } from '../model/formats.js';
import type { RunState, Setback, Stop } from '../model/setback.js';

/** Durable work that runs agents or tests: an attempt, a plan, a thread or an examination. `runJob` drives them all. */
export interface Job {
  /** Its subject in the journal, which also names its lease. */
  subject: string;
  /** Read afresh from the journal. Undefined while it has nothing to do. */
  state(): JobState | undefined;
  /** One run: a whole attempt or examination, or one step of a plan or a thread. What it throws becomes a setback. */
  run(context: JobContext): Promise<void>;
  /** Journals a setback as this kind's own event. */
  record(setback: Setback, details: RunDetails): Promise<void>;
}

export interface JobState extends RunState {
  limits: Limits;
  /** The owner no longer wants it, and that has yet to take effect. */
  cancelled?: boolean;
  /** Changes when the owner gives feedback that the step under way does not know of. */
  steering?: number;
  /** Running time that counts toward the next run's deadline. */
  elapsedMs?: number;
  /** When it was suspended, where mended settings or `relay resume` should end the wait. */
  suspendedAt?: string;
}

export interface JobContext {
  /** Aborts at the deadline, on a cancellation from any process, and on a shutdown. */
  signal: AbortSignal;
  elapsedMs(): number;
  /** Why no job of this home may call a model again today, if that is so. */
  dailyCap(): Stop | undefined;
  /** Stops the run if the owner has paused Relay. */
  demandUnpaused(): void;
}

/** What is known of the run that a setback ended. */
export interface RunDetails {
  elapsedMs?: number;
  agentRun?: AgentRun;
  provider?: string;
}
