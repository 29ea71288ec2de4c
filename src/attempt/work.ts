import { authorizedFeedback, feedbackGateOf } from '../admission/feedback.js';
import { parseObject } from '../gateway/apis/api.js';
import { benchOf } from '../jobs/runtime.js';
import { ask, type Session, workspaceRequest } from '../jobs/session.js';
import { Stopped } from '../jobs/stop.js';
import { Refusal } from '../model/errors.js';
import type { Exception, Finding, Grade, Reproduction } from '../model/formats.js';
import type { Imported, Worked } from '../model/steps.js';
import { parseFormat } from '../model/validate.js';
import type { Prepared } from '../workspace/prepare.js';
import { adoptWorkspace, openWorkspace, type Workspace } from '../workspace/workspace.js';
import { type Attempt, recordOf, sessionOf } from './context.js';
import { workerPrompt } from './worker-prompt.js';

const SAVE_MS = 60_000;

export interface WorkOrder {
  round: number;
  /** The commit that the worker's tree starts as. */
  start: string;
  feedback?: string;
  accepted?: Exception[];
  findings: Finding[];
  reproductions?: Reproduction[];
}

/**
 * Runs the worker, then takes its tree. These are two steps, so that a finished worker is not paid for again; its
 * workspace is kept until both are done.
 */
export async function work(
  attempt: Attempt,
  prepared: () => Promise<Prepared>,
  order: WorkOrder,
): Promise<Worked & { imported?: Imported }> {
  const { steps, runtime } = attempt;
  const { round } = order;
  const bench = benchOf(runtime);
  const session = sessionOf(attempt, 'worker', round);
  const request = workspaceRequest(session, runtime.config.worker, order.start);
  let workspace: Workspace | undefined;
  const run = async (again: boolean, id = request.id): Promise<Worked> => {
    const adopted = again ? await adoptWorkspace(bench, await prepared(), { ...request, id }) : undefined;
    workspace = adopted ?? (await openWorkspace(bench, await prepared(), { ...request, id }));
    return runWorker(attempt, session, workspace, order, adopted !== undefined);
  };

  try {
    let worked = await steps.run(`work-${round}`, run);
    let imported: Imported | undefined;
    if (leftWork(worked)) {
      ({ imported, worked = worked } = await steps.run(`import-${round}`, async (again) => {
        workspace ??= await adoptWorkspace(bench, await prepared(), request);
        // With the workspace lost, as with a deleted pod, the work has to be done again. That has an id of its own, so
        // that a resumed attempt never takes what it left half done for the finished worker's tree.
        const redone = workspace ? undefined : await run(again, `${request.id}-redo`);
        return {
          worked: redone,
          imported: leftWork(redone ?? worked) ? await capture(workspace as Workspace) : undefined,
        };
      }));
    }
    if (!imported) await saveUnfinished(attempt, workspace);
    await workspace?.destroy();
    return { ...worked, imported };
  } catch (error) {
    const stopped: unknown = attempt.context.signal.reason;
    const isOver = stopped instanceof Stopped && ['timeout', 'cancelled'].includes(stopped.stop.cause);
    // The owner may answer a provider's failure with another agent, which gets a workspace of its own.
    if (isOver || (error instanceof Stopped && error.run?.usage.calls)) await saveUnfinished(attempt, workspace);
    await workspace
      ?.release()
      .catch((cause: unknown) => runtime.log.warn({ err: cause }, 'a sandbox was not released'));
    throw error;
  }
}

/** A grade, and if it failed, what the worker left out of its tree. That is often the cause, and no test can name it. */
export function withHints(grade: Grade, imported: Imported | undefined): Grade {
  const hints = imported && 'tree' in imported ? (imported.hints ?? []) : [];
  if (hints.length === 0 || grade.outcome === 'passed') return grade;
  const feedback = [grade.feedback, ...hints].filter(Boolean).join('\n\n');
  return { ...grade, reason: [grade.reason, ...hints].join(' '), feedback };
}

/** Keeps the tree of a worker that did not finish. It is not graded, so a failure to read it changes no outcome. */
async function saveUnfinished({ runtime, launch }: Attempt, workspace: Workspace | undefined): Promise<void> {
  const saved = await workspace
    ?.capture(AbortSignal.timeout(SAVE_MS))
    .catch((error: unknown) => runtime.log.warn({ err: error }, 'unfinished work was not saved'));
  if (saved) runtime.store.apply(launch.spec, { type: 'work_saved', attempt: launch.attempt, tree: saved.tree });
}

function leftWork({ run, answer }: Worked): boolean {
  return run.ending === 'finished' && answer?.status !== 'blocked';
}

async function capture(workspace: Workspace): Promise<Imported> {
  try {
    return await workspace.capture();
  } catch (error) {
    if (error instanceof Refusal) return { refused: error.message };
    throw error;
  }
}

async function runWorker(
  attempt: Attempt,
  session: Session,
  workspace: Workspace,
  order: WorkOrder,
  resume: boolean,
): Promise<Worked> {
  const { spec, launch } = attempt;
  const { worker: agent, policy } = attempt.runtime.config;
  const { budget, feedback: given = [] } = recordOf(attempt);
  const isLost = !launch.seed || (launch.seed.kind === 'feedback' && !launch.seed.failure);
  const lastFailure = order.round === 1 && isLost ? budget.last_failure?.feedback : undefined;
  const known = launch.feedback ?? [];
  const later = given.filter((one) => !known.some(({ text, at }) => text === one.text && at === one.at));
  const steering = await authorizedFeedback(
    later,
    feedbackGateOf(launch, await attempt.evidence.read('allowed_signers')),
  );
  const news = resume && steering.length > 0;
  const prompt = workerPrompt({
    spec,
    policy,
    answers: launch.answers,
    ownerFeedback: [...known, ...steering],
    news,
    lastFailure,
    ...order,
  });
  const { run, answer } = await ask(session, workspace, { agent, role: 'worker', prompt, resume });
  return { run, ...(steering.length > 0 && { feedback: steering }), ...(answer && readAnswer(answer)) };
}

function readAnswer(text: string): Omit<Worked, 'run'> {
  const parsed = parseFormat('worker-answer', text);
  if (parsed.ok) return { answer: parsed.value };
  // A flaw elsewhere in the answer must not turn a question into a claim of success.
  const { status, question } = parseObject(text) ?? {};
  if (String(status).toLowerCase() !== 'blocked') return { answerProblem: parsed.problems.join('; ') };
  return { answer: { status: 'blocked', ...(typeof question === 'string' && { question }) } };
}
