import type { EvidenceFolder } from '../evidence/folder.js';
import type { JobContext } from '../jobs/job.js';
import type { Launch } from '../model/formats.js';
import type { AttemptProgress } from '../model/progress.js';
import type { Phase, StepName, StepResult } from '../model/steps.js';
import { parseStep } from '../model/steps.js';
import type { Store } from '../store/store.js';

/** Work that the owner has given feedback on goes through no gate until a worker has dealt with that. */
export class Outdated extends Error {}

const GATES: Phase[] = ['grade', 'review', 'deliver'];

/**
 * An attempt's journalled steps. The attempt is ordinary code that runs from the top each time it is resumed: a finished
 * step gives its stored result, and the first unfinished one runs. So a step's work must be harmless to repeat.
 */
export class Steps {
  readonly #earlier: AttemptProgress;

  constructor(
    private readonly store: Store,
    private readonly launch: Launch,
    private readonly evidence: EvidenceFolder,
    private readonly context: JobContext,
  ) {
    this.#earlier = store.progress(launch.spec);
  }

  /** `work` is told whether it was begun before. Its result is JSON. */
  async run<Name extends StepName>(
    step: Name,
    work: (again: boolean) => Promise<StepResult<Name>>,
  ): Promise<StepResult<Name>> {
    const stored = this.#earlier.resultOf(step);
    if (stored !== undefined) return stored;
    const { store, evidence, context } = this;
    const { spec, attempt } = this.launch;
    context.signal.throwIfAborted();
    if (GATES.includes(parseStep(step).phase) && store.spec(spec)?.open?.feedback)
      throw new Outdated('The owner has given feedback, so another attempt goes on from this work.');
    store.apply(spec, { type: 'step_started', attempt, step, elapsed_ms: context.elapsedMs() });
    const result = JSON.parse(evidence.redact(JSON.stringify(await work(this.#earlier.hasBegun(step)))));
    // The files that a step leaves are on disk before the journal says that it is done.
    const files = await evidence.sync();
    store.apply(spec, { type: 'step_finished', attempt, step, result, files, elapsed_ms: context.elapsedMs() });
    return result;
  }
}
