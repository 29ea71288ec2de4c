import { providerOf } from '../agents/access.js';
import { withInstructions } from '../agents/instructions.js';
import { programsFor } from '../agents/programs.js';
import { runAgent } from '../agents/run-agent.js';
import { knownSecrets } from '../agents/secrets.js';
import type { AgentResult } from '../agents/task.js';
import type { EvidenceFolder, LogStream } from '../evidence/folder.js';
import { redactBytes, secretPatterns } from '../evidence/redactor.js';
import { runCommand } from '../grading/command.js';
import type { AgentConfig, Config } from '../model/config.js';
import type { AgentRun, Review, ShownRef } from '../model/formats.js';
import type { Subject } from '../review/prompt.js';
import { runReview } from '../review/review.js';
import { type Prepared, prepareBase, prepareFor } from '../workspace/prepare.js';
import { openWorkspace, type Workspace, type WorkspaceRequest } from '../workspace/workspace.js';
import type { JobContext } from './job.js';
import { benchOf, type Runtime } from './runtime.js';
import { type Account, spendingOn } from './spending.js';
import { Stopped, stopAfter } from './stop.js';

const CONVERSATION_FILE = 'conversation-id';

/** Where a job runs an agent. Every kind gets the same sandboxes, caps and setbacks through it. */
export interface Session {
  runtime: Runtime;
  context: JobContext;
  /** Names its sandboxes. */
  id: string;
  evidence: EvidenceFolder;
  env: Record<string, string>;
  account: Account;
}

interface AgentOrder {
  agent: AgentConfig;
  role: 'worker' | 'planner';
  prompt: string;
  /** Whether the workspace is that of a run which was interrupted. Unset where each run starts afresh. */
  resume?: boolean;
}

interface ReviewOrder {
  agent: AgentConfig;
  role?: 'reviewer' | 'acceptor';
  subject: Subject;
}

/** The prepared base, or with a commit, the dependencies that it asks for. */
export async function prepare(
  { runtime, context, id, evidence, refs }: Omit<Session, 'env' | 'account'> & { refs?: ShownRef[] },
  base: string | Prepared,
  commit?: string,
): Promise<Prepared> {
  const bench = benchOf(runtime);
  const logs: LogStream[] = [];
  const log = (): LogStream => logs[logs.push(evidence.stream('setup.log', { append: true })) - 1] as LogStream;
  const request = { id: `${id}-setup`, log, signal: context.signal };
  try {
    const prepared = typeof base === 'string' ? await prepareBase(bench, { ...request, base, refs }) : base;
    return commit && commit !== prepared.base ? await prepareFor(bench, prepared, { ...request, commit }) : prepared;
  } finally {
    await Promise.all(logs.map((stream) => stream.close()));
  }
}

export function workspaceRequest({ id, context }: Session, agent: AgentConfig, commit: string): WorkspaceRequest {
  return { id, commit, programs: programsFor(agent), services: true, signal: context.signal };
}

/** Runs a worker or a planner, and keeps its prompt, transcript and answer. */
export async function ask(session: Session, workspace: Workspace, order: AgentOrder): Promise<AgentResult> {
  const { runtime, context, evidence, env, account } = session;
  const { prices, limits, policy } = runtime.config;
  const prompt = withInstructions(order.agent, order.prompt);
  await evidence.write('prompt.md', prompt);
  const transcript = evidence.stream('transcript.log', { append: true });
  const { run, answer } = await runAgent({
    ...{ ...order, prompt, env, transcript, prices, limits },
    runner: workspace,
    cwd: workspace.folder,
    allowHosts: order.role === 'worker' ? policy.allow_hosts : [],
    conversation: {
      keep: (id) => evidence.write(CONVERSATION_FILE, id),
      recall: () => evidence.read(CONVERSATION_FILE).then(String, () => undefined),
    },
    spending: spendingOn(runtime, context, account),
    signal: context.signal,
  }).finally(() => transcript.close());
  if (run.ending === 'aborted') context.signal.throwIfAborted();
  stopIfFaultless(context, run, order);
  if (!answer?.trim()) return { run };
  await evidence.write('answer.json', answer);
  return { run, answer: evidence.redact(answer) };
}

/** The same in a workspace that lasts for this one run. A worker's tree is taken; a planner's is not. */
export async function askAfresh(
  session: Session,
  base: string,
  commit: string,
  order: AgentOrder,
): Promise<AgentResult & { tree?: string }> {
  const prepared = await prepare(session, base, commit);
  const workspace = await openWorkspace(
    benchOf(session.runtime),
    prepared,
    workspaceRequest(session, order.agent, commit),
  );
  try {
    const result = await ask(session, workspace, order);
    const left = order.role === 'worker' && result.run.ending === 'finished';
    return { ...result, tree: left ? (await workspace.capture()).tree : undefined };
  } finally {
    await workspace.destroy();
  }
}

/** A review with no graded candidate before it: this prepares its sandbox on `base`, and keeps the diff. */
export async function reviewAfresh(session: Session, base: string, order: ReviewOrder): Promise<Review> {
  const prepared = await prepare(session, base, order.subject.candidate);
  await session.evidence.write('candidate.diff', order.subject.diff);
  return review(session, { ...order, prepared });
}

export async function review(
  { runtime, context, id, evidence, env, account }: Session,
  task: ReviewOrder & { prepared: Prepared },
): Promise<Review> {
  const spending = spendingOn(runtime, context, account);
  const { config } = runtime;
  const { signal } = context;
  const place = { bench: benchOf(runtime), prepared: task.prepared, id, evidence, signal };
  const limited = { commit: task.subject.candidate, limitMs: config.limits.stallMs };
  const result = await runReview({
    ...{ ...task, ...place, config, env, spending },
    runCommand: (name, command) => runCommand(place, { name, command, ...limited }),
  });
  stopIfFaultless(context, result.runs.at(-1) as AgentRun, task);
  return result;
}

/** Masks the known secrets in text that does not pass through an evidence folder. */
export async function redactorFor(config: Config): Promise<(text: string) => string> {
  const patterns = secretPatterns(await knownSecrets(config));
  return (text) => redactBytes(patterns, Buffer.from(text)).toString();
}

function stopIfFaultless(
  context: JobContext,
  run: AgentRun,
  { agent, resume }: Pick<AgentOrder, 'agent' | 'resume'>,
): void {
  const stop = run.ending === 'over_budget' ? context.dailyCap() : stopAfter(run);
  // An agent that starts afresh pays for its good calls again, so for it they must not shorten the wait.
  const goodCall = resume !== undefined && agent.agent !== 'command' ? run.good_call : undefined;
  if (stop) throw new Stopped({ ...stop, goodCall, provider: providerOf(agent)?.baseUrl }, run);
}
