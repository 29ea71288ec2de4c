import { deliverBranch, replaceable } from '../delivery/branch.js';
import { bundleOf } from '../git/bundle.js';
import { diffText } from '../git/diff.js';
import { takeBaseline } from '../grading/baseline.js';
import type { GradeContext } from '../grading/context.js';
import { gradeCandidate } from '../grading/grade.js';
import { benchOf } from '../jobs/runtime.js';
import { prepare, review } from '../jobs/session.js';
import type { AgentConfig } from '../model/config.js';
import { explain, Refusal } from '../model/errors.js';
import { acceptedAt } from '../model/exceptions.js';
import { feedbackIn, keptProof } from '../model/facts.js';
import type { Baseline, Finding, Grade, Review } from '../model/formats.js';
import type { Delivery, StepName } from '../model/steps.js';
import { changeBrief } from '../review/change-brief.js';
import type { Prepared } from '../workspace/prepare.js';
import { readmit } from './authority.js';
import { commitCandidate } from './commit.js';
import { type Attempt, recordOf, sandboxId, sessionOf } from './context.js';

/** The work of each step but the worker's. Each is harmless to repeat. */
export class Gates {
  #prepared: Promise<Prepared> | undefined;

  constructor(private readonly attempt: Attempt) {}

  /** The prepared base, or with a commit, the dependencies that it asks for. Layers are a cache, so a resumed attempt asks again. */
  async prepared(commit?: string): Promise<Prepared> {
    const { launch } = this.attempt;
    const place = { ...this.attempt, id: sandboxId(this.attempt, 'prepare'), refs: launch.refs };
    this.#prepared ??= prepare(place, launch.base);
    return prepare(place, await this.#prepared, commit);
  }

  /** Earlier work whose setup fails is the worker's to mend, on the base's dependencies. */
  preparedForWorker(commit: string | undefined): Promise<Prepared> {
    return this.prepared(commit).catch((error: unknown) => {
      if (commit && error instanceof Refusal) return this.prepared();
      throw error;
    });
  }

  async baseline(): Promise<Baseline> {
    return takeBaseline(await this.#gradeContext('baseline', 'baseline'));
  }

  /** `isSeed`: no worker has touched the tree since the attempt began. */
  async grade(round: number, tree: string, baseline: Baseline, isSeed: boolean): Promise<Grade> {
    const { runtime, launch } = this.attempt;
    const { repository } = runtime;
    const candidate = await commitCandidate(this.attempt, tree);
    const evidence = this.attempt.evidence.within(`round-${round}`);
    const inputs = { earlierProof: isSeed ? launch.seed?.proof : undefined, signed: acceptedAt(launch) };
    // All three are awaited, so that nothing is still writing evidence when a failure ends the attempt.
    const [grade, ...kept] = await Promise.allSettled([
      this.#gradeContext(`round-${round}/grade`, `grade-${round}`).then((context) =>
        gradeCandidate({ ...context, ...inputs }, baseline, candidate),
      ),
      diffText(repository, launch.base, candidate).then((diff) => evidence.write('candidate.diff', diff)),
      bundleOf(repository, { commit: candidate, since: launch.base }).then((bundle) =>
        evidence.write('candidate.bundle', bundle, { verbatim: true }),
      ),
    ]);
    if (grade.status === 'rejected') throw grade.reason;
    for (const result of kept) if (result.status === 'rejected') throw result.reason;
    return grade.value;
  }

  async review(round: number, agent: AgentConfig, grade: Grade, earlier: Finding[]): Promise<Review> {
    const { attempt } = this;
    const { runtime, launch, spec } = attempt;
    const { candidate } = grade;
    const session = sessionOf(attempt, 'reviewer', round);
    await session.evidence.clear();
    return review(session, {
      agent,
      prepared: await this.prepared(candidate),
      subject: {
        brief: changeBrief(spec, launch.answers, grade, feedbackIn(launch, runtime.store.progress(spec.id).rounds)),
        sha256: launch.spec_sha256,
        criteria: spec.done.length,
        base: launch.base,
        candidate,
        diff: await diffText(runtime.repository, launch.base, candidate),
        earlier,
        waived: launch.waivers.map(({ finding }) => finding),
      },
    });
  }

  async deliver(grade: Grade): Promise<Delivery> {
    const { runtime, launch } = this.attempt;
    const { spec: id, base, attempt } = launch;
    const commit = grade.candidate;
    const resume = {
      ...launch.seed,
      kind: launch.seed?.kind === 'submitted' ? 'submitted' : 'regrade',
      base,
      commit,
      proof: keptProof(grade, attempt),
      feedback: undefined,
      failure: undefined,
      findings: undefined,
    } as const;
    const admitted = await readmit(runtime, id, launch.spec_sha256, base);
    if (!('authority' in admitted)) {
      const reason = `The work passed, but was not delivered. ${admitted.reason ?? 'Its spec was edited or taken out of the inbox.'}`;
      return { ending: { outcome: 'cancelled', reason, unauthorized: true, resume } };
    }
    const { open, ...record } = recordOf(this.attempt);
    if (open.cancelling) return { ending: { outcome: 'cancelled', reason: 'Cancelled by the owner.' } };
    runtime.store.apply(id, { type: 'delivering', attempt, commit });
    try {
      const branch = await deliverBranch({ ...runtime, specId: id, commit, ours: replaceable(record) });
      return {
        ending: { outcome: 'passed', reason: grade.reason, feedback: grade.feedback, passed: { base, commit, branch } },
        authority: admitted.authority,
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return {
        ending: { outcome: 'blocked', reason: `The work passed, but was not delivered. ${explain(error)}`, resume },
      };
    }
  }

  async #gradeContext(folder: string, step: StepName): Promise<GradeContext> {
    const { runtime, spec, context } = this.attempt;
    const evidence = this.attempt.evidence.within(folder);
    await evidence.clear();
    return {
      bench: benchOf(runtime),
      prepared: await this.prepared(),
      spec,
      evidence,
      id: sandboxId(this.attempt, step),
      signal: context.signal,
    };
  }
}
