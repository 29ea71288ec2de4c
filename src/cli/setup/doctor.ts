import { join } from 'node:path';
import { readSigners, signerLines } from '../../admission/signers.js';
import { diagnoseAgent } from '../../agents/diagnose.js';
import { detectPolicy } from '../../config/detect.js';
import { findHome, type Home } from '../../config/home.js';
import { loadConfig, workingTreeOf } from '../../config/load.js';
import { isFolder } from '../../config/policy.js';
import { currentBase } from '../../delivery/base.js';
import { diagnoseForge } from '../../delivery/diagnose.js';
import { diagnoseRepository } from '../../git/diagnose.js';
import { diagnoseBase } from '../../grading/diagnose.js';
import { benchOf, type Runtime, withRuntime } from '../../jobs/runtime.js';
import type { Config } from '../../model/config.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { RelayError } from '../../model/errors.js';
import { counted, listed, printable } from '../../model/text.js';
import { runsLinter } from '../../runners/javascript/linters.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { findProject } from './project.js';

type Check = (topic: string, look: () => Promise<Diagnosis[]>) => Promise<boolean>;

/** Past a line's mark and topic. */
const INDENT = ' '.repeat(21);

const MARKS = {
  ok: styled('green', 'ok     '),
  warning: styled('yellow', 'warning'),
  problem: styled('red', 'problem'),
};

export async function doctor(options: CommonOptions & { quick?: boolean }): Promise<void> {
  const findings: Diagnosis[] = [];
  const check: Check = async (topic, look) => {
    const found = await look().catch((error) => {
      if (!(error instanceof RelayError)) throw error;
      return [{ topic, level: 'problem' as const, message: error.message, fix: error.fix }];
    });
    findings.push(...found);
    if (!options.json) found.forEach(show);
    return found.every(({ level }) => level !== 'problem');
  };
  await examine(findHome(options.home), check, options.quick === true);

  const problems = findings.filter(({ level }) => level === 'problem').length;
  if (options.json) printJson({ ok: problems === 0, findings });
  else print(problems === 0 ? '\nRelay is ready.' : `\n${counted(problems, 'problem')} to mend.`);
  if (problems > 0) process.exitCode = 3;
}

/** A check is left out where one that it rests on has failed. */
async function examine(home: Home, check: Check, quick: boolean): Promise<void> {
  await check('signers', () => diagnoseSigners(home));
  const readable = await check('relay.yaml', async () => {
    await loadConfig(home);
    return [{ topic: 'relay.yaml', level: 'ok', message: home.config }];
  });
  if (!readable) return;
  const config = await loadConfig(home);
  await check('forge', () => diagnoseForge(config));
  if (!(await check('repository', () => diagnoseRepository(config, home.mirror)))) return;
  await check('suites', () => diagnoseLinters(config));
  await check('sandbox', () => withRuntime(home, (runtime) => examineSandbox(runtime, check, quick).then(() => [])));
}

async function examineSandbox(runtime: Runtime, check: Check, quick: boolean): Promise<void> {
  const { config, driver, holder } = runtime;
  if (!(await check('sandbox', () => driver.diagnose()))) return;
  for (const role of ['worker', 'reviewer'] as const) {
    const agent = config[role];
    if (agent !== 'none')
      await check(role, () => diagnoseAgent({ driver, holder, role, agent, prices: config.prices }));
  }
  if (quick) return;
  const onStage = (stage: string): void => note(styled('dim', `${INDENT}${stage}…`));
  const watch = { timeoutMs: config.limits.timeoutMs, onStage };
  await check('tests', async () => diagnoseBase(benchOf(runtime), (await currentBase(runtime)).commit, watch));
}

async function diagnoseSigners(home: Home): Promise<Diagnosis[]> {
  const topic = 'signers';
  const lines = signerLines(await readSigners(home));
  const keys = lines.filter(({ key }) => key).length;
  const flaws = lines.flatMap(({ problem }) =>
    problem ? [{ topic, level: 'warning' as const, message: problem }] : [],
  );
  if (keys > 0) return [...flaws, { topic, level: 'ok', message: `${counted(keys, 'key')} may approve.` }];
  const fix = 'relay init --signer ~/.ssh/id_ed25519.pub';
  return [...flaws, { topic, level: 'problem', message: 'No key may approve.', fix }];
}

/** The lint and type-check scripts that `init` would take today, and that the policy does not run. */
async function diagnoseLinters({ repo, policy }: Config): Promise<Diagnosis[]> {
  const root = join(repo, policy.folder);
  // The branch that is checked out may lack the folder.
  if (!isFolder(root) || !workingTreeOf(root)) return [];
  const { contents } = await findProject(root);
  const { suites = [] } = detectPolicy(contents);
  const absent = suites.filter((suite) => suite.lint && !runsLinter(contents, policy, suite));
  if (absent.length === 0) return [];
  const message = `A candidate need not pass these scripts of the project: ${listed(absent.map(({ name = '' }) => printable(name)))}.`;
  const lines = absent.map((suite) => `    - ${printable(JSON.stringify(suite))}`);
  const fix = ['Under `policy:` in relay.yaml, add to\n  suites:', ...lines].join('\n');
  return [{ topic: 'suites', level: 'warning', message, fix }];
}

function show({ level, topic, message, fix }: Diagnosis): void {
  const indented = (text: string): string => text.trimEnd().replaceAll('\n', `\n${INDENT}`);
  print(MARKS[level], '  ', styled('bold', topic.padEnd(12)), indented(message));
  if (fix) print(INDENT, styled('cyan', indented(fix)));
}
