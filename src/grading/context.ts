import type { EvidenceFolder } from '../evidence/folder.js';
import type { Repository } from '../git/repository.js';
import type { Exception, Policy, Proof, Spec, TestRun } from '../model/formats.js';
import type { Workbench } from '../workspace/bench.js';
import type { Prepared } from '../workspace/prepare.js';

/** What running tests needs. */
export interface RunContext {
  bench: Workbench;
  prepared: Prepared;
  evidence: EvidenceFolder;
  /** Starts the id of each sandbox. */
  id: string;
  signal: AbortSignal;
}

/** What a grade depends on, beyond the candidate. */
export interface ProofInputs {
  /** Of this very work on an earlier base. */
  earlierProof?: Proof;
  /** What the owner has accepted for this spec. Each counts only for a candidate that holds its content. */
  signed?: Exception[];
  /** An audit tries as many mutants as the grade had time for. */
  mutantsToRun?: number;
}

export interface GradeContext extends RunContext, ProofInputs {
  spec: Spec;
  /** Runs the base again, whatever the cache holds. */
  fresh?: boolean;
}

/** Reads a file by its path within the attempt. */
export type ReadEvidence = (path: string) => Promise<Buffer>;

export type RunPlan = Pick<
  TestRun,
  'name' | 'commit' | 'hidden' | 'rerun' | 'purpose' | 'with_suites' | 'with_checks'
> & {
  /**
   * The commit whose dependencies are installed; with none, the base. It never holds a hidden test. What setup derives
   * follows `commit`, unless the plan is hidden.
   */
  setupFrom?: string;
  /** For the commands, together. Code without its fix, or a mutant, may never end. */
  limitMs?: number;
};

/** What judging needs. Grading obtains a run from a sandbox, and an audit from the record. */
export interface JudgeContext extends ProofInputs {
  /** The owner has signed for this change without a proof. */
  proofAccepted?: boolean;
  repository: Repository;
  base: string;
  spec: Spec;
  policy: Policy;
  read: ReadEvidence;
  obtain(plan: RunPlan): Promise<TestRun>;
  /** Names the runs that will most likely be obtained next, so that they can go on side by side. It changes no result. */
  expect?(plans: RunPlan[]): void;
}

export function readerOf({ evidence }: RunContext): ReadEvidence {
  return (path) => evidence.root.read(path);
}
