import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { withScratch } from '../../audit/scratch.js';
import { backtestCommits } from '../../backtest/backtest.js';
import { type Selection, selectCommits } from '../../backtest/commits.js';
import { type CommitResult, summaryOf } from '../../backtest/result.js';
import { findHome } from '../../config/home.js';
import { withRuntime } from '../../jobs/runtime.js';
import { InputError, messageOf, Refusal } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { inThisWorktree } from '../../threads/checkout.js';
import type { CommonOptions } from '../command.js';
import { printJson } from '../output.js';
import { onSignals } from '../signals.js';
import { Progress } from './progress.js';
import { printResults } from './table.js';

interface Flags extends CommonOptions {
  last?: string;
  keep?: string;
}

export async function backtest(range: string | undefined, flags: Flags): Promise<void> {
  const last = countOf(flags.last);
  const signal = onSignals().first;
  try {
    await withRuntime(findHome(flags.home), async (runtime) => {
      const here = (end: string): Promise<string> => inThisWorktree(runtime.repository, end || 'HEAD');
      const ends = range && !range.includes('...') ? await Promise.all(range.split('..').map(here)) : undefined;
      const selection = await selectCommits(runtime, { range: ends?.join('..') ?? range, last }, signal);
      const kept = await keptFolder(flags.keep);
      const progress = new Progress(selection.commits);
      const results: CommitResult[] = [];
      try {
        await withScratch(async (scratch) => {
          const options = { dir: kept ?? scratch, keep: kept !== undefined, signal, onStage: progress.stage };
          for await (const result of backtestCommits(runtime, selection, options)) {
            results.push(result);
            progress.done(result);
          }
        });
      } finally {
        progress.end();
        report(selection, results, { json: flags.json, kept });
      }
      // No daemon may be there to keep the layers within their limit.
      await runtime.driver.collectLayers(runtime.config.limits.cacheBytes);
    });
  } catch (error) {
    throw signal.aborted ? new Refusal('The backtest was interrupted.') : error;
  }
}

function report(
  selection: Selection,
  results: CommitResult[],
  { json, kept }: { json?: boolean; kept?: string },
): void {
  const summary = summaryOf(results);
  if (summary.refused + summary.passed_without_code > 0) process.exitCode = 1;
  if (!json) {
    printResults(selection, results, kept);
    return;
  }
  printJson({
    complete: results.length === selection.commits.length,
    summary,
    commits: results,
    passed_over: selection.passedOver,
    hit_search_limit: selection.hitSearchLimit,
  });
}

function countOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new InputError(`--last takes a number from 1 up, not ${oneLine(text)}.`);
  return Number(text);
}

async function keptFolder(given: string | undefined): Promise<string | undefined> {
  if (given === undefined) return process.env.RELAY_DEBUG ? mkdtemp(join(tmpdir(), 'relay-backtest-')) : undefined;
  await mkdir(given, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new InputError(`--keep: ${messageOf(error)}`, { fix: 'Give a folder that you may write to.' });
  });
  return resolve(given);
}
