import { withInstructions } from '../agents/instructions.js';
import { programsFor } from '../agents/programs.js';
import { runAgent } from '../agents/run-agent.js';
import type { EvidenceFolder } from '../evidence/folder.js';
import type { AgentConfig, Config } from '../model/config.js';
import { sha256 } from '../model/digest.js';
import type { AgentRun, Finding, Reproduction, Review, TestRun } from '../model/formats.js';
import type { Spending } from '../model/usage.js';
import type { Workbench } from '../workspace/bench.js';
import type { Prepared } from '../workspace/prepare.js';
import { openWorkspace, type Workspace } from '../workspace/workspace.js';
import { correctionRequest, DIFF_INPUT, reviewPrompt, type Subject } from './prompt.js';
import { commandsOf, reproductionOf, uphold } from './reproduce.js';
import { standardsAt } from './standards.js';
import { checkAnswer, openFindings } from './verdict.js';

export interface ReviewTask {
  bench: Workbench;
  prepared: Prepared;
  config: Pick<Config, 'prices' | 'limits'>;
  agent: AgentConfig;
  role?: 'reviewer' | 'acceptor';
  subject: Subject;
  /** The sandbox's id. */
  id: string;
  env: Record<string, string>;
  evidence: EvidenceFolder;
  spending: Spending;
  signal: AbortSignal;
  /** Runs a blocker's command on the candidate, and keeps its logs under `name`. */
  runCommand(name: string, command: string): Promise<TestRun>;
}

/** The reviewer failed, not the work, so another fresh one may try. */
const RETRIED: AgentRun['ending'][] = ['crashed', 'killed', 'stalled', 'over_limit'];

/**
 * A fresh agent's verdict on a subject, bound to what it was shown. With no acceptable answer the verdict is `invalid`,
 * and the last of `runs` tells whether the agent or its answer was at fault. An abort throws the signal's reason.
 */
export async function runReview(task: ReviewTask): Promise<Review> {
  const { subject, bench, prepared, agent } = task;
  const ofEarlier = await reproduce(task, subject.earlier);
  const review: Review = {
    version: 1,
    shown: {
      spec_sha256: subject.sha256,
      base: subject.base,
      candidate: subject.candidate,
      diff_sha256: sha256(subject.diff),
    },
    verdict: 'invalid',
    problems: [],
    earlier: subject.earlier,
    open: subject.earlier,
    waived: subject.waived.map(({ id }) => id),
    runs: [],
    ...(ofEarlier.length > 0 && { reproductions: ofEarlier }),
  };
  const request = {
    id: task.id,
    commit: subject.candidate,
    programs: programsFor(agent),
    services: true,
    signal: task.signal,
  };
  const standards = await standardsAt(bench.repository, subject.base, bench.policy.folder);
  let correction = '';
  for (let retries = 0; ; ) {
    const workspace = await openWorkspace(bench, prepared, request);
    const evidence = task.evidence.within(`run-${review.runs.length + 1}`);
    const prompt = withInstructions(agent, reviewPrompt(subject, workspace.folder, ofEarlier, standards)) + correction;
    const { run, answer } = await ask(task, workspace, evidence, prompt).finally(() => workspace.destroy());
    task.signal.throwIfAborted();
    review.runs.push(run);
    const answer_file = answer === undefined ? undefined : await evidence.write('answer.json', answer);

    if (run.ending !== 'finished') {
      retries += 1;
      if (RETRIED.includes(run.ending) && retries <= task.config.limits.reviewRetries) continue;
      return { ...review, problems: [run.detail] };
    }
    const checked = checkAnswer(answer && evidence.redact(answer), subject);
    if (checked.ok) {
      const { answer: value, upheld } = uphold(checked.value, ofEarlier);
      const open = openFindings(value, subject.earlier);
      const reproductions = await reproduce(task, [...subject.earlier, ...open], ofEarlier);
      return {
        ...review,
        verdict: value.verdict,
        answer: value,
        answer_file,
        open,
        ...(reproductions.length > 0 && { reproductions }),
        ...(upheld.length > 0 && { upheld }),
      };
    }
    if (correction) return { ...review, problems: checked.problems, answer_file };
    correction = correctionRequest(answer, checked.problems);
  }
}

/** Runs the commands of these findings, beyond the first ones that are `done`. */
async function reproduce(task: ReviewTask, findings: Finding[], done: Reproduction[] = []): Promise<Reproduction[]> {
  const all = [...done];
  for (const claim of task.subject.prose ? [] : commandsOf(findings).slice(done.length)) {
    const run = await task.runCommand(`reproduce-${all.length + 1}`, claim.command);
    all.push(await reproductionOf(claim, run, (path) => task.evidence.root.read(path)));
  }
  return all;
}

async function ask(
  { agent, role = 'reviewer', subject, env, config, spending, signal }: ReviewTask,
  workspace: Workspace,
  evidence: EvidenceFolder,
  prompt: string,
): Promise<{ run: AgentRun; answer?: string }> {
  await evidence.write('prompt.md', prompt);
  const transcript = evidence.stream('transcript.log');
  return runAgent({
    agent,
    role,
    runner: workspace,
    cwd: workspace.folder,
    prompt,
    env,
    inputs: { [DIFF_INPUT]: subject.diff },
    allowHosts: [],
    transcript,
    prices: config.prices,
    spending,
    limits: config.limits,
    signal,
  }).finally(() => transcript.close());
}
