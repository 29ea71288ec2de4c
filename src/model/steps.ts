import type { AttemptEnding } from './attempt-ending.js';
import type {
  AgentRun,
  Authority,
  Baseline,
  Grade,
  HostContact,
  OwnerFeedback,
  Review,
  WorkerAnswer,
} from './formats.js';

/** What a round starts from. With a tree and no need of a worker, it goes straight to grading. */
export interface RoundStart {
  tree?: string;
  needsWorker: boolean;
  feedback?: string;
}

export interface Worked {
  run: AgentRun;
  /** What the owner had said since the launch, as the worker was told it. */
  feedback?: OwnerFeedback[];
  answer?: WorkerAnswer;
  /** Why the answer that it gave could not be read. */
  answerProblem?: string;
}

/** The worker's tree in Relay's own repository, with hints on what it lacks, or why it was refused. */
export type Imported = { tree: string; hints?: string[] } | { refused: string };

export interface Delivery {
  ending: AttemptEnding;
  authority?: Authority;
}

/** What the journal stores for each phase of an attempt. */
interface Results {
  prepare: HostContact[];
  baseline: Baseline;
  rebuild: RoundStart;
  work: Worked;
  /** `worked` is set where the workspace was lost, and the worker ran again. */
  import: { imported?: Imported; worked?: Worked };
  grade: Grade;
  review: Review;
  deliver: Delivery;
}

export type Phase = keyof Results;
type RoundPhase = 'work' | 'import' | 'grade' | 'review';

/** A phase, with its round where each round has one: `baseline`, `work-2`. */
export type StepName = Exclude<Phase, RoundPhase> | `${RoundPhase}-${number}`;

export type StepResult<Name extends StepName> = Results[Name extends `${infer P extends RoundPhase}-${number}`
  ? P
  : Extract<Name, Phase>];

export function parseStep(name: StepName): { phase: Phase; round: number | undefined } {
  const [phase, round] = name.split('-');
  return { phase: phase as Phase, round: round ? Number(round) : undefined };
}
