import { programsFor } from '../agents/programs.js';
import { runAgent } from '../agents/run-agent.js';
import { knownSecrets } from '../agents/secrets.js';
import { type EvidenceFolder, type LogStream, openEvidence } from '../evidence/folder.js';
import { recordDir, sealRecord } from '../evidence/record.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import type { AgentConfig } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import type { AgentRun, Review } from '../model/formats.js';
import type { Subject } from '../review/prompt.js';
import { runReview } from '../review/review.js';
import { type Prepared, prepareBase, prepareFor } from '../workspace/prepare.js';
import { openWorkspace } from '../workspace/workspace.js';
import { type Account, spendingOn } from './spending.js';

export interface ErrandOrder {
  kind: 'plan' | 'thread';
  name: string;
  /** Never used twice for one name, so that no errand writes over another's record. */
  number: number;
  account: Account;
  env: Record<string, string>;
  signal: AbortSignal;
}

export interface AgentTask {
  agent: AgentConfig;
  role: 'worker' | 'planner';
  base: string;
  commit: string;
  prompt: string;
}

/** Agents at work outside any attempt, for a plan or a thread: the same sandboxes, caps and review, and a sealed record. */
export class Errand {
  readonly sandboxId: string;

  private constructor(
    private readonly runtime: Runtime,
    private readonly order: ErrandOrder,
    readonly evidence: EvidenceFolder,
  ) {
    this.sandboxId = `${order.kind}-${sha256(order.name).slice(0, 12)}-${order.number}`;
  }

  static async begin(runtime: Runtime, order: ErrandOrder): Promise<Errand> {
    const dir = recordDir(runtime.home, order.kind, order.name, order.number);
    return new Errand(runtime, order, openEvidence(dir, await knownSecrets(runtime.config)));
  }

  async prepared(base: string, commit = base): Promise<Prepared> {
    const bench = benchOf(this.runtime);
    const logs: LogStream[] = [];
    const log = (): LogStream => logs[logs.push(this.evidence.stream('setup.log', { append: true })) - 1] as LogStream;
    const request = { id: `${this.sandboxId}-setup`, log, signal: this.order.signal };
    try {
      const prepared = await prepareBase(bench, { ...request, base });
      return commit === base ? prepared : await prepareFor(bench, prepared, { ...request, commit });
    } finally {
      await Promise.all(logs.map((stream) => stream.close()));
    }
  }

  /** `base` is the commit that the sandbox is prepared on, where the subject's own is made up. */
  async review(
    agent: AgentConfig,
    role: 'reviewer' | 'acceptor',
    subject: Subject,
    base = subject.base,
  ): Promise<Review> {
    const { runtime, evidence, sandboxId: id } = this;
    const { account, env, signal } = this.order;
    const prepared = await this.prepared(base, subject.candidate);
    await evidence.write('candidate.diff', subject.diff);
    const spending = spendingOn(runtime, account);
    return runReview({
      bench: benchOf(runtime),
      prepared,
      config: runtime.config,
      agent,
      role,
      subject,
      id,
      env,
      evidence,
      spending,
      signal,
    });
  }

  /** A worker's tree is taken; a planner's is not. */
  async ask({
    agent,
    role,
    base,
    commit,
    prompt,
  }: AgentTask): Promise<{ run: AgentRun; answer?: string; tree?: string }> {
    const { runtime, evidence } = this;
    const { prices, limits, policy } = runtime.config;
    const { account, env, signal } = this.order;
    const request = { id: this.sandboxId, commit, programs: programsFor(agent), services: true, signal };
    const prepared = await this.prepared(base, commit);
    await evidence.write('prompt.md', prompt);
    const workspace = await openWorkspace(benchOf(runtime), prepared, request);
    const transcript = evidence.stream('transcript.log');
    try {
      const allowHosts = role === 'worker' ? policy.allow_hosts : [];
      const caps = { prices, spending: spendingOn(runtime, account), stallMs: limits.stallMs, signal };
      const { run, answer } = await runAgent({
        agent,
        role,
        runner: workspace,
        cwd: workspace.folder,
        prompt,
        env,
        allowHosts,
        transcript,
        ...caps,
      });
      signal.throwIfAborted();
      if (answer !== undefined) await evidence.write('answer.json', answer);
      const tree = role === 'worker' && run.ending === 'finished' ? await workspace.capture() : undefined;
      return { run, answer: answer && evidence.redact(answer), tree };
    } finally {
      await Promise.all([transcript.close(), workspace.destroy()]);
    }
  }

  /** Gives the hash of the record's attestation. */
  async seal(predicate: object, commit?: string): Promise<string> {
    const { home, store } = this.runtime;
    const { kind, name } = this.order;
    const subject = `${kind}:${name}`;
    return (await sealRecord({ home, store, subject, folder: this.evidence, kind, commit, predicate })).sha256;
  }
}

/** Runs `work` under a lease. False if another holder has it. */
export async function underLease(
  { store, holder }: Runtime,
  subject: string,
  work: () => Promise<void>,
): Promise<boolean> {
  if (!store.leases.acquire(subject, holder)) return false;
  try {
    await work();
    return true;
  } finally {
    store.leases.release(subject, holder);
  }
}
