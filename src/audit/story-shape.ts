import type {
  Exception,
  Launch,
  Outcome,
  OwnerFeedback,
  Result,
  Round,
  Spec,
  StepTiming,
  Usage,
} from '../model/formats.js';
import type { Failure } from './failures.js';
import type { Interruption } from './interruptions.js';

/**
 * All that there is to tell of one attempt, as plain JSON, for the terminal and for pages. It is for the owner, so it
 * names hidden tests. Agents wrote much of its text, and it is read from the evidence without verifying it.
 */
export interface Story extends Pick<Launch, 'spec' | 'attempt' | 'home' | 'launched_at' | 'base' | 'base_branch'> {
  /** The evidence folder, which every `log`, `diff` and `transcript` is relative to. */
  dir: string;
  /** `open` until the attempt has finished. */
  outcome: Outcome | 'open';
  reason: string | null;
  finished_at: string | null;
  asked: Pick<Spec, 'goal' | 'done' | 'risk' | 'scope'> & { may_change: string[]; file: string; sha256: string };
  authority: Launch['authority'];
  answers: Launch['answers'];
  feedback: OwnerFeedback[];
  waivers: Launch['waivers'];
  /** What the owner accepted, and the last candidate holds. */
  accepted: Exception[];
  seed: Launch['seed'] | null;
  sandbox: Launch['sandbox'];
  worker: Launch['worker'];
  reviewer: Launch['reviewer'];
  isolation: Result['isolation'] | null;
  baseline: { proves: NonNullable<Result['baseline']>['proves']; runs: RunStory[] } | null;
  rounds: RoundStory[];
  /** The last has no `finished_at` while it runs. */
  steps: (Omit<StepTiming, 'finished_at'> & { finished_at: string | null })[];
  /** Only a home's journal has them. While the last one lasts, nothing of an open attempt is running. */
  interruptions: Interruption[];
  /** The project's folder within the repository, from which a reviewer gives its paths. */
  folder: string;
  hosts: Result['hosts'];
  cost: { roles: Record<string, Usage>; total: Usage };
  candidate: string | null;
  branch: string | null;
  /** Set where the work passes as it stands, and only what the owner can allow is in its way. */
  obstacle: { paths: string[]; diff: string; may_change_line: string; exceptions: Exception[] } | null;
  /** What could not be read, where the evidence is damaged. */
  gaps: string[];
}

export interface RoundStory extends Round {
  touched: { path: string; change: 'added' | 'changed' | 'removed' }[];
  /** Without those of the proof, in which tests are meant to fail. */
  runs: RunStory[];
  diff: string | null;
  transcript: string | null;
}

/** What one sandbox found of one commit. */
export interface RunStory {
  name: string;
  hidden: boolean;
  rerun: number;
  passed: number;
  skipped: number;
  /** Tests, and also a failed setup, build, suite or check. */
  failed: string[];
  /** What is known of the first failed tests and checks. */
  failures: Failure[];
  logs: string[];
}
