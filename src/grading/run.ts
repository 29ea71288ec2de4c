import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { Writable } from 'node:stream';
import type { EvidenceFolder, LogStream } from '../evidence/folder.js';
import { TailSink } from '../host/streams.js';
import { sha256 } from '../model/digest.js';
import { explain, Refusal } from '../model/errors.js';
import type { CheckRun, CommandRun, Policy, SpecCheck, Suite, SuiteRun, TestRun } from '../model/formats.js';
import { shellQuote } from '../model/text.js';
import { INSIDE, type RunRequest } from '../sandbox/sandbox.js';
import { type Prepared, prepareFor } from '../workspace/prepare.js';
import { openWorkspace, type Workspace } from '../workspace/workspace.js';
import type { RunContext, RunPlan } from './context.js';
import { generatedBy, within } from './paths.js';
import { MAX_REPORT_BYTES } from './results.js';
import { printsReport, REPORT, reportPath, suiteCommand, suitesOf } from './suite-command.js';

const CPU_SAMPLE_MS = 250;

interface RunPlace {
  workspace: Workspace;
  evidence: EvidenceFolder;
  signal: AbortSignal;
  env: Record<string, string>;
}

/** Runs one commit in a fresh sandbox with no way out, and records what happened. It judges nothing. */
export async function runTests(context: RunContext, plan: RunPlan, checks: SpecCheck[] = []): Promise<TestRun> {
  const { bench, signal } = context;
  const { setupFrom: _, limitMs, ...planned } = plan;
  const run: TestRun = { ...planned, suites: [], checks: [], drift: [] };
  const evidence = context.evidence.within(plan.name);
  const id = `${context.id}-${sha256(plan.name).slice(0, 6)}`;

  const prepared = await setupFor(context, evidence, id, plan);
  if (prepared === 'timed_out') return { ...run, timed_out: true, ms: limitMs };
  if (prepared instanceof Refusal) return { ...run, setup_failure: evidence.redact(explain(prepared)) };
  if (prepared.commit !== context.prepared.commit) run.hosts = prepared.hosts;
  const workspace = await openWorkspace(bench, prepared, { id, commit: plan.commit, services: true, signal });
  const started = performance.now();
  const limit = limitMs === undefined ? [] : [AbortSignal.timeout(limitMs)];
  const cpuMs = meterCpu(workspace);
  const env = { CI: 'true', RELAY_RERUN: String(plan.rerun) };
  try {
    const place = { workspace, evidence, signal: AbortSignal.any([signal, ...limit]), env };
    await runCommands(place, run, { policy: bench.policy, prepared, checks });
  } catch (error) {
    if (signal.aborted || !limit[0]?.aborted) throw error;
    run.timed_out = true;
  } finally {
    run.cpu_ms = cpuMs();
    await workspace.destroy();
  }
  return { ...run, ms: Math.round(performance.now() - started) };
}

/** A sandbox tells its CPU time only while a command runs, so it is sampled. The result ends that, and gives the sum. */
function meterCpu(workspace: Workspace): () => number {
  let [total, last] = [0, 0];
  const timer = setInterval(async () => {
    const now = (await workspace.cpuMs().catch(() => undefined)) ?? 0;
    total += Math.max(0, now - last);
    last = now;
  }, CPU_SAMPLE_MS);
  return () => {
    clearInterval(timer);
    return Math.round(total);
  };
}

/** Fills in `run`, as far as it gets. */
async function runCommands(
  place: RunPlace,
  run: TestRun,
  { policy, prepared, checks }: { policy: Policy; prepared: Prepared; checks: SpecCheck[] },
): Promise<void> {
  const isGenerated = generatedBy(policy);
  const drift = async (): Promise<string[]> => (await place.workspace.drift()).filter((path) => !isGenerated(path));
  if (policy.build) {
    run.build = await logged(place, 'build.log', { command: cleanBuild(policy, prepared) });
    // Checked here too, or a build could rewrite a test that the test run then puts back.
    run.drift = await drift();
    if (run.build.exit_code !== 0 || run.build.stopped || run.drift.length > 0) return;
  }
  // Checks go first, so that they see the build before any test process could alter it.
  for (const index of run.with_checks) run.checks.push(await runCheck(place, index, checks[index] as SpecCheck));
  let tested: string[] | undefined;
  for (const [index, suite] of suitesOf(policy, run).entries()) {
    // What a linter rewrites, as with `--fix`, is thrown away with the sandbox.
    if (suite.lint) tested ??= await drift();
    run.suites.push(await runSuite(place, `suite-${index + 1}`, suite));
  }
  run.drift = tested ?? (await drift());
}

/** A build seldom removes what it no longer makes, and tests must not find the base's. */
export function cleanBuild(policy: Policy, { outputs }: Prepared): string {
  const stale = outputs.map((path) => path.replace(/\/$/, '')).filter(within(policy, policy.build_outputs ?? []));
  const paths = stale.map((path) => shellQuote(`${INSIDE.repo}/${path}`)).join(' ');
  return `${paths && `rm -rf ${paths} || exit\n`}${policy.build}`;
}

/** The packages of `setupFrom` or the base, and what setup derives from the plan's commit. It sees no hidden test. */
async function setupFor(
  { bench, prepared: base, signal }: RunContext,
  evidence: EvidenceFolder,
  id: string,
  { commit, setupFrom, hidden, limitMs }: RunPlan,
): Promise<Prepared | Refusal | 'timed_out'> {
  let stream: LogStream | undefined;
  let limit: AbortSignal[] = [];
  const request = { id: `${id}-setup`, log: (): LogStream => (stream ??= evidence.stream('setup.log')), signal };
  try {
    const prepared = setupFrom ? await prepareFor(bench, base, { ...request, commit: setupFrom }) : base;
    if (hidden || !prepared.derivation) return prepared;
    // A mutant of a generator may never end either.
    if (limitMs !== undefined) limit = [AbortSignal.timeout(limitMs + 3 * prepared.derivation.ms)];
    return await prepareFor(bench, prepared, {
      ...request,
      commit,
      variant: true,
      signal: AbortSignal.any([signal, ...limit]),
    });
  } catch (error) {
    if (!signal.aborted && limit[0]?.aborted) return 'timed_out';
    if (error instanceof Refusal) return error;
    throw error;
  } finally {
    await stream?.close();
  }
}

/** `watch` is also given standard output. */
async function logged(
  { workspace, evidence, signal, env: common }: RunPlace,
  name: string,
  request: RunRequest,
  watch?: (chunk: Buffer) => void,
): Promise<CommandRun> {
  const log = evidence.stream(name);
  const write = (chunk: Buffer, _: BufferEncoding, done: (error?: Error | null) => void): void => {
    watch?.(chunk);
    log.write(chunk, done);
  };
  // An error of the log's own is reported by its `close`.
  const stdout = watch ? new Writable({ write }).on('error', () => {}) : log;
  const env = { ...common, ...request.env };
  try {
    const { exitCode, stopped } = await workspace.run({ ...request, env, stdout, stderr: log, signal });
    if (stopped === 'aborted') throw signal.reason;
    return { exit_code: exitCode, ...(stopped && { stopped }), log: log.path };
  } finally {
    if (stdout !== log) await new Promise((resolve) => stdout.end(resolve));
    await log.close();
  }
}

/** The expected output stays out here: only the command goes in. */
async function runCheck(session: RunPlace, index: number, { run: command }: SpecCheck): Promise<CheckRun> {
  const [hash, printed] = [createHash('sha256'), new TailSink(4 * 2 ** 20)];
  const run = await logged(session, `check-${index + 1}.log`, { command }, (chunk) => {
    hash.update(chunk);
    printed.write(chunk);
  });
  const stdout = await session.evidence.write(`check-${index + 1}.stdout`, printed.bytes());
  return { index, ...run, stdout, stdout_sha256: hash.digest('hex') };
}

async function runSuite(session: RunPlace, name: string, suite: Suite): Promise<SuiteRun> {
  const received: { name: string; path: string }[] = [];
  const stored = (): string => `${name}.report-${received.length + 1}${posix.extname(reportPath(suite))}`;
  const outputs: RunRequest['outputs'] = {
    maxBytes: MAX_REPORT_BYTES,
    async receive(output, content): Promise<void> {
      if (output.startsWith(REPORT))
        received.push({ name: output, path: await session.evidence.write(stored(), content) });
      else for await (const _ of content);
    },
  };
  const printed = printsReport(suite) ? new TailSink(MAX_REPORT_BYTES) : undefined;
  // The folder is entered by the shell, so that one that the candidate removed is its failure, not the sandbox's.
  const enter = suite.folder ? `cd ${shellQuote(`./${suite.folder}`)} || exit\n` : '';
  const request = {
    command: enter + suiteCommand(suite),
    env: { RELAY_REPORT: reportPath(suite) },
    ...(suite.report !== 'exit-code' && { outputs }),
  };
  const run = await logged(session, `${name}.log`, request, printed && ((chunk) => printed.write(chunk)));
  const reports = received.sort((a, b) => (a.name < b.name ? -1 : 1)).map(({ path }) => path);
  if (printed && reports.length === 0) {
    if (printed.overflowed) run.stopped = 'outputs';
    else reports.push(await session.evidence.write(stored(), printed.bytes()));
  }
  return { name: suite.name, format: suite.report, ...(suite.reader && { reader: suite.reader }), ...run, reports };
}
