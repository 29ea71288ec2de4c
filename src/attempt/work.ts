import { programsFor } from '../agents/programs.js';
import { runAgent } from '../agents/run-agent.js';
import type { EvidenceFolder } from '../evidence/folder.js';
import { parseObject } from '../gateway/apis/api.js';
import { Refusal } from '../model/errors.js';
import type { AgentRun, Finding, WorkerAnswer } from '../model/formats.js';
import { parseFormat } from '../model/validate.js';
import type { Prepared } from '../workspace/prepare.js';
import { adoptWorkspace, openWorkspace, type Workspace } from '../workspace/workspace.js';
import { type Attempt, agentEnv, recordOf, sandboxId, spendingOf } from './context.js';
import { dailyCapReached } from './spending.js';
import { suspendIfFaultless } from './stops.js';
import { workerPrompt } from './worker-prompt.js';

export interface WorkOrder {
  round: number;
  /** The commit that the worker's tree starts as. */
  start: string;
  feedback?: string;
  findings: Finding[];
}

export interface Worked {
  run: AgentRun;
  answer?: WorkerAnswer;
  /** Why the answer that it gave could not be read. */
  answerProblem?: string;
}

/** The worker's tree in Relay's own repository, or why it was refused. */
export type Imported = { tree: string } | { refused: string };

/**
 * Runs the worker, then takes its tree. These are two steps, so that a finished worker is not paid for again; its
 * workspace is kept until both are done.
 */
export async function work(
  attempt: Attempt,
  prepared: () => Promise<Prepared>,
  order: WorkOrder,
): Promise<Worked & { imported?: Imported }> {
  const { steps, bench, runtime } = attempt;
  const { round } = order;
  const request = {
    id: sandboxId(attempt, `work-${round}`),
    commit: order.start,
    programs: programsFor(runtime.config.worker),
    services: true,
    signal: attempt.signal,
  };
  let workspace: Workspace | undefined;
  const run = async (again: boolean, id = request.id): Promise<Worked> => {
    const adopted = again ? await adoptWorkspace(bench, await prepared(), { ...request, id }) : undefined;
    workspace = adopted ?? (await openWorkspace(bench, await prepared(), { ...request, id }));
    return runWorker(attempt, workspace, order, adopted !== undefined);
  };

  try {
    let worked = await steps.run(`work-${round}`, run);
    let imported: Imported | undefined;
    if (leftWork(worked)) {
      ({ imported, worked = worked } = await steps.run<{ imported?: Imported; worked?: Worked }>(
        `import-${round}`,
        async (again) => {
          workspace ??= await adoptWorkspace(bench, await prepared(), request);
          // With the workspace lost, as with a deleted pod, the work has to be done again. That has an id of its own, so
          // that a resumed attempt never takes what it left half done for the finished worker's tree.
          const redone = workspace ? undefined : await run(again, `${request.id}-redo`);
          return {
            worked: redone,
            imported: leftWork(redone ?? worked) ? await capture(workspace as Workspace) : undefined,
          };
        },
      ));
    }
    await workspace?.destroy();
    return { ...worked, imported };
  } catch (error) {
    await workspace
      ?.release()
      .catch((cause: unknown) => runtime.log.warn({ err: cause }, 'a sandbox was not released'));
    throw error;
  }
}

function leftWork({ run, answer }: Worked): boolean {
  return run.ending === 'finished' && answer?.status !== 'blocked';
}

async function capture(workspace: Workspace): Promise<Imported> {
  try {
    return { tree: await workspace.capture() };
  } catch (error) {
    if (error instanceof Refusal) return { refused: error.message };
    throw error;
  }
}

async function runWorker(attempt: Attempt, workspace: Workspace, order: WorkOrder, resume: boolean): Promise<Worked> {
  const { spec, bench, launch, signal } = attempt;
  const { config, store } = attempt.runtime;
  const evidence = attempt.evidence.within(`round-${order.round}`);
  const lastFailure =
    order.round === 1 && (launch.seed?.kind ?? 'feedback') === 'feedback'
      ? recordOf(attempt).budget.last_failure?.feedback
      : undefined;
  const prompt = workerPrompt({ spec, policy: bench.policy, answers: launch.answers, lastFailure, ...order });
  await evidence.write('prompt.md', prompt);
  const transcript = evidence.stream('transcript.log', { append: true });
  const { run, answer } = await runAgent({
    agent: config.worker,
    role: 'worker',
    runner: workspace,
    cwd: workspace.folder,
    prompt,
    env: agentEnv(attempt, order.round),
    allowHosts: bench.policy.allow_hosts,
    transcript,
    resume,
    prices: config.prices,
    spending: spendingOf(attempt, 'worker'),
    stallMs: launch.limits.stall_ms,
    signal,
  }).finally(() => transcript.close());

  if (run.ending === 'aborted') signal.throwIfAborted();
  suspendIfFaultless(run);
  const capped = run.ending === 'over_budget' && dailyCapReached(store, config.limits);
  if (capped) throw capped;
  return { run, ...(await readAnswer(evidence, answer)) };
}

async function readAnswer(evidence: EvidenceFolder, text: string | undefined): Promise<Omit<Worked, 'run'>> {
  if (!text?.trim()) return {};
  await evidence.write('answer.json', text);
  const parsed = parseFormat('worker-answer', text);
  if (parsed.ok) return { answer: parsed.value };
  // A flaw elsewhere in the answer must not turn a question into a claim of success.
  const { status, question } = parseObject(text) ?? {};
  if (String(status).toLowerCase() !== 'blocked') return { answerProblem: parsed.problems.join('; ') };
  return { answer: { status: 'blocked', ...(typeof question === 'string' && { question }) } };
}
