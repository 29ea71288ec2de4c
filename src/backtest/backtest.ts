import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { knownSecrets } from '../agents/secrets.js';
import { openEvidence } from '../evidence/folder.js';
import { maskTestNames } from '../evidence/masked-policy.js';
import { isAncestor } from '../git/base.js';
import { benchOf, type Runtime } from '../jobs/runtime.js';
import { BACKTEST_SPEC } from './change.js';
import type { PastCommit, Selection } from './commits.js';
import { gradeCommit, type Stage } from './grade-commit.js';
import type { CommitResult } from './result.js';

export interface BacktestOptions {
  /** Gets a folder of logs and reports for each commit. */
  dir: string;
  /** Whether those folders stay. */
  keep: boolean;
  signal: AbortSignal;
  onStage(past: PastCommit, stage: Stage): void;
}

/** Gives each commit's result as soon as it is known. Oldest first, since one's layer is then moved on to the next. */
export async function* backtestCommits(
  runtime: Runtime,
  { base, commits }: Selection,
  { dir, keep, signal, onStage }: BacktestOptions,
): AsyncGenerator<CommitResult> {
  const { config, repository } = runtime;
  const secrets = await knownSecrets(config);
  const shared = benchOf(runtime);
  for (const past of commits) {
    const evidence = openEvidence(join(dir, past.commit.slice(0, 12)), secrets);
    await evidence.clear();
    // Mutants are advice for a reviewer, and change no verdict.
    const policy = { ...maskTestNames(shared.policy, (text) => evidence.redact(text)), mutation_ms: 0 };
    // An unmerged branch may be anybody's code, so no attempt may start from what its setup installed.
    const isMerged = await isAncestor(repository, past.parent, base);
    const bench = { ...shared, policy, cacheDir: isMerged ? shared.cacheDir : join(shared.cacheDir, 'unmerged') };
    const place = { bench, spec: BACKTEST_SPEC, evidence, id: `backtest-${randomUUID().slice(0, 8)}`, signal };
    const watch = { limitMs: config.limits.timeoutMs, onStage: (stage: Stage): void => onStage(past, stage) };
    const result = await gradeCommit(place, past, watch);
    // A Ctrl-C also reaches the processes of a run, whose failure then says nothing of the commit.
    signal.throwIfAborted();
    if (!keep) await evidence.clear();
    yield { ...result, logs: keep ? evidence.dir : null };
  }
}
