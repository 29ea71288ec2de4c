import { once } from 'node:events';
import { copyFile, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { hashFolderAsync } from '../evidence/hashes.js';
import { sha256 } from '../model/digest.js';
import { hasCode } from '../model/errors.js';
import type { SpecCheck, TestRun } from '../model/formats.js';
import { type RunContext, type RunPlan, readerOf } from './context.js';
import { suiteResults } from './results.js';
import { runTests } from './run.js';
import { suitesOf } from './suite-command.js';

const VERSION = 2;
const RECORD = 'entry.json';
const MAX_ENTRIES = 64;

/** `entry.json`, beside the run's logs and reports. */
interface Entry {
  run: TestRun;
  /** Of the run, the key and every other file of the entry, so that no damage goes unseen. */
  sha256: string;
}

/** By cache folder, so that attempts which start together on one base run it once. */
const underWay = new Map<string, Promise<unknown>>();

/** For commits that hold nothing of a worker's. A run that is found is copied into the evidence. */
export async function cachedRun(context: RunContext, plan: RunPlan, checks: SpecCheck[] = []): Promise<TestRun> {
  const { bench, prepared, signal } = context;
  const { folder, build, build_outputs, services, generated, tests } = bench.policy;
  const commands = plan.with_checks.map((index) => [index, checks[index]?.run]);
  const policy = { folder, suites: suitesOf(bench.policy, plan), build, build_outputs, services, generated, tests };
  const inputs = [VERSION, plan.commit, plan.rerun, commands, policy, prepared.layer.key, await bench.driver.facts()];
  const dir = join(bench.cacheDir, 'test-runs', sha256(JSON.stringify(inputs)));

  while (underWay.has(dir)) await settled(underWay.get(dir), signal);
  const work = (async (): Promise<TestRun> => {
    const found = await load(context, dir, plan);
    if (found) return found;
    const run = await runTests(context, plan, checks);
    if (await isRepeatable(context, run)) await store(context, dir, run);
    return run;
  })().finally(() => underWay.delete(dir));
  underWay.set(dir, work);
  return work;
}

async function settled(work: Promise<unknown> | undefined, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const waiting = new AbortController();
  await Promise.race([work, once(signal, 'abort', { signal: waiting.signal })]).catch(() => {});
  waiting.abort();
  signal.throwIfAborted();
}

/** A run that broke down may have met a passing fault of the machine; kept, it would hide tests from then on. */
async function isRepeatable(context: RunContext, run: TestRun): Promise<boolean> {
  if (run.timed_out || run.setup_failure) return false;
  if (run.build?.exit_code || [run.build, ...run.suites, ...run.checks].some((part) => part?.stopped)) return false;
  return (await suiteResults(run, readerOf(context))).every(({ problem }) => !problem);
}

async function digestOf(run: TestRun, key: string, dir: string): Promise<string> {
  const { [RECORD]: _record, ...files } = await hashFolderAsync(dir);
  return sha256(JSON.stringify([run, key, files]));
}

/** Whatever keeps an entry from being read whole makes it a miss. */
async function readEntry(dir: string): Promise<{ run: TestRun; files: Map<string, Buffer> } | undefined> {
  try {
    const { run, sha256: stored }: Entry = JSON.parse(await readFile(join(dir, RECORD), 'utf8'));
    if (stored !== (await digestOf(run, basename(dir), dir))) return undefined;
    const files = new Map<string, Buffer>();
    for (const name of pathsOf(run).map((path) => basename(path))) files.set(name, await readFile(join(dir, name)));
    await utimes(dir, new Date(), new Date());
    return { run, files };
  } catch {
    return undefined;
  }
}

async function load({ evidence }: RunContext, dir: string, { name, hidden }: RunPlan): Promise<TestRun | undefined> {
  const entry = await readEntry(dir);
  if (!entry) return undefined;
  const paths = new Map<string, string>();
  for (const [file, content] of entry.files) paths.set(file, await evidence.within(name).write(file, content));
  return { ...mapPaths(entry.run, (path) => paths.get(basename(path)) as string), name, hidden };
}

async function store({ evidence }: RunContext, dir: string, run: TestRun): Promise<void> {
  const cache = dirname(dir);
  await mkdir(cache, { recursive: true });
  const draft = await mkdtemp(join(cache, 'draft-'));
  try {
    for (const path of pathsOf(run)) await copyFile(join(evidence.root.dir, path), join(draft, basename(path)));
    const entry: Entry = { run, sha256: await digestOf(run, basename(dir), draft) };
    await writeFile(join(draft, RECORD), JSON.stringify(entry));
    await rm(dir, { recursive: true, force: true });
    await rename(draft, dir);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  }
  await evict(cache);
}

async function evict(cache: string): Promise<void> {
  const dirs = (await readdir(cache)).map((name) => join(cache, name));
  if (dirs.length <= MAX_ENTRIES) return;
  const used = async (dir: string): Promise<number> => (await stat(dir).catch(() => undefined))?.mtimeMs ?? 0;
  const aged = await Promise.all(dirs.map(async (dir) => ({ dir, at: await used(dir) })));
  const oldest = aged.sort((a, b) => b.at - a.at).slice(MAX_ENTRIES);
  await Promise.all(oldest.map(({ dir }) => rm(dir, { recursive: true, force: true })));
}

function pathsOf({ build, suites, checks }: TestRun): string[] {
  return [
    ...(build ? [build.log] : []),
    ...suites.flatMap(({ log, reports }) => [log, ...reports]),
    ...checks.flatMap(({ log, stdout }) => [log, stdout]),
  ];
}

function mapPaths(run: TestRun, to: (path: string) => string): TestRun {
  return {
    ...run,
    ...(run.build && { build: { ...run.build, log: to(run.build.log) } }),
    suites: run.suites.map((suite) => ({ ...suite, log: to(suite.log), reports: suite.reports.map(to) })),
    checks: run.checks.map((check) => ({ ...check, log: to(check.log), stdout: to(check.stdout) })),
  };
}
