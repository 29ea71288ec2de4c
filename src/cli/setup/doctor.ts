import { join } from 'node:path';
import { readSigners, signerLines } from '../../admission/signers.js';
import { detectPolicy } from '../../config/detect.js';
import { editConfig } from '../../config/edit.js';
import { findHome, type Home } from '../../config/home.js';
import { loadConfig, workingTreeOf } from '../../config/load.js';
import { isFolder } from '../../config/policy.js';
import { currentBase } from '../../delivery/base.js';
import { diagnoseForge } from '../../delivery/diagnose.js';
import { diagnoseBase } from '../../doctor/base.js';
import { surveyBase } from '../../doctor/survey.js';
import { wrongToolchains } from '../../doctor/toolchains.js';
import { createCommitKey } from '../../git/commit.js';
import { diagnoseRepository } from '../../git/diagnose.js';
import { openRepository } from '../../git/repository.js';
import { benchOf, type Runtime, withRuntime } from '../../jobs/runtime.js';
import { followTeamPolicy, POLICY } from '../../jobs/team-policy.js';
import type { Config } from '../../model/config.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { InputError, Refusal, RelayError } from '../../model/errors.js';
import { counted, listed, printable } from '../../model/text.js';
import { runsLinter } from '../../runners/javascript/linters.js';
import type { Folder } from '../../runners/project/folder.js';
import { openProject } from '../../runners/project/folder.js';
import { needsUserNamespaces } from '../../sandbox/user-namespaces.js';
import type { CommonOptions } from '../command.js';
import { confirm } from '../confirm.js';
import { note, print, printJson, styled } from '../output.js';
import { onSignals } from '../signals.js';
import { type Check, examineAgents } from './doctor-agents.js';
import { type FixOptions, fixPolicy, showWritten, type Written } from './fix.js';
import { findProject } from './project.js';

export interface DoctorOptions extends CommonOptions, FixOptions {
  quick?: boolean;
  live?: boolean;
  fix?: boolean;
}

interface Visit {
  options: DoctorOptions;
  check: Check;
  onWritten(written: Written[]): void;
}

/** Past a line's mark and topic. */
const INDENT = ' '.repeat(21);

const MARKS = {
  ok: styled('green', 'ok     '),
  warning: styled('yellow', 'warning'),
  problem: styled('red', 'problem'),
};

export async function doctor(options: DoctorOptions): Promise<void> {
  if (options.fix && options.quick) throw new InputError('--fix runs the tests, which --quick leaves out.');
  if (!options.fix && (options.agent || options.allowHost))
    throw new InputError('--agent and --allow-host go with --fix.');
  const findings: Diagnosis[] = [];
  const changes: Written[] = [];
  const onWritten = (written: Written[]): void => {
    changes.push(...written);
    if (!options.json) showWritten(written, INDENT);
  };
  const check: Check = async (topic, look) => {
    const found = await look().catch((error) => {
      if (!(error instanceof RelayError)) throw error;
      return [{ topic, level: 'problem' as const, message: error.message, fix: error.fix }];
    });
    findings.push(...found);
    if (!options.json) found.forEach(show);
    return found.every(({ level }) => level !== 'problem');
  };
  await examine(findHome(options.home), { options, check, onWritten });

  const problems = findings.filter(({ level }) => level === 'problem').length;
  const ready = problems === 0 && !options.quick && !findings.some(({ unready }) => unready);
  if (options.json) printJson({ ok: problems === 0, ready, findings, ...(options.fix && { changes }) });
  else if (problems > 0) print(`\n${counted(problems, 'problem')} to mend.`);
  else if (options.quick) print('\nNothing is amiss so far. The tests were not run.');
  else
    print(
      ready
        ? '\nRelay is ready.'
        : '\nSpecs can launch, but no change will pass unless it also mends what is named above.',
    );
  if (problems > 0) process.exitCode = 3;
}

/** A check is left out where one that it rests on has failed. */
async function examine(home: Home, visit: Visit): Promise<void> {
  const { check, options } = visit;
  await check('signers', () => diagnoseSigners(home));
  const readable = await check('relay.yaml', async () => {
    await loadConfig(home);
    return [{ topic: 'relay.yaml', level: 'ok', message: home.config }];
  });
  if (!readable) return;
  const config = await loadConfig(home);
  const { key, email } = config.commits;
  if (key) {
    const advice = `They are signed. To have a forge show that, add this as a signing key of the account of ${email}:`;
    await check('commits', async () => [
      { topic: 'commits', level: 'ok', message: `${advice}\n${await createCommitKey(key)}` },
    ]);
  }
  if (!(await check('repository', () => diagnoseRepository(config, home.mirror)))) return;
  await check('forge', async () =>
    diagnoseForge(config, await openRepository({ repo: config.repo, mirror: home.mirror })),
  );
  if (config.teamPolicy && !(await check('policy', () => withRuntime(home, diagnoseTeamPolicy)))) return;
  if (!options.fix) await check('suites', () => diagnoseLinters(config));
  await check('sandbox', () => withRuntime(home, (runtime) => examineSandbox(runtime, visit).then(() => [])));
}

async function examineSandbox(runtime: Runtime, visit: Visit): Promise<void> {
  const { check, options } = visit;
  if (!(await check('sandbox', () => runtime.driver.diagnose()))) return;
  const live = options.live ? onSignals().first : undefined;
  await examineAgents(runtime, check, live);
  if (options.quick) return;
  const signal = live ?? onSignals().first;
  await check('tests', () =>
    examineTests(runtime, visit, signal).catch((error) =>
      Promise.reject(signal.aborted ? new Refusal('It was interrupted.') : error),
    ),
  );
}

async function examineTests(runtime: Runtime, visit: Visit, signal: AbortSignal): Promise<Diagnosis[]> {
  const { config, home } = runtime;
  const { fix: fixed } = visit.options;
  const onStage = (stage: string): void => note(styled('dim', `${INDENT}${stage}…`));
  const watch = { timeoutMs: config.limits.timeoutMs, onStage, signal };
  const [bench, base, project] = [benchOf(runtime), (await currentBase(runtime)).commit, await contentsOf(config)];
  const { trial, write } = fixed
    ? await fixPolicy({ runtime, project, base, watch }, visit.options)
    : { trial: { policy: config.policy, survey: await surveyBase(bench, base, watch) } };
  const { policy, survey } = trial;
  const question =
    'The project makes user namespaces, which bring more of the kernel within reach. Allow them in sandboxes?';
  if (write && needsUserNamespaces(survey.log) && !config.sandbox.userNamespaces && (await confirm(question))) {
    await editConfig(home.config, [{ path: ['sandbox', 'user_namespaces'], value: true }]);
    visit.onWritten([
      {
        why: 'The project needs them, and you allowed them.',
        edits: [{ key: 'sandbox.user_namespaces', value: true }],
      },
    ]);
    return withRuntime(home, (next) => examineTests(next, visit, signal));
  }
  if (write) visit.onWritten(await write());
  const isBroken = Boolean(survey.problem ?? survey.flaw);
  const toolchains = isBroken || survey.log ? await wrongToolchains({ ...bench, policy }, project, isBroken) : [];
  return diagnoseBase(policy, survey, { toolchains, fixed });
}

/** The branch that is checked out may lack the project's folder. */
async function contentsOf({ repo, policy }: Config): Promise<Folder> {
  const root = join(repo, policy.folder);
  return isFolder(root) && workingTreeOf(root) ? (await findProject(root)).contents : openProject(repo, []);
}

async function diagnoseTeamPolicy(runtime: Runtime): Promise<Diagnosis[]> {
  const { file, sha256 } = (await followTeamPolicy(runtime)).teamPolicy ?? {};
  const need = runtime.store.foundNeed(POLICY);
  if (!need) return [{ topic: POLICY, level: 'ok', message: `${file} (${sha256?.slice(0, 12)}) is in effect.` }];
  return [{ topic: POLICY, level: sha256 ? 'warning' : 'problem', message: need.detail, fix: need.commands[0] }];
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
async function diagnoseLinters(config: Config): Promise<Diagnosis[]> {
  const [{ policy }, contents] = [config, await contentsOf(config)];
  const { suites = [] } = detectPolicy(contents);
  const absent = suites.filter((suite) => suite.lint && !runsLinter(contents, policy, suite));
  if (absent.length === 0) return [];
  const message = `A candidate need not pass these scripts of the project: ${listed(absent.map(({ name = '' }) => printable(name)))}.`;
  const lines = absent.map((suite) => `    - ${printable(JSON.stringify(suite))}`);
  const fix = ['Run `relay doctor --fix`, or under `policy:` in relay.yaml add to\n  suites:', ...lines].join('\n');
  return [{ topic: 'suites', level: 'warning', message, fix }];
}

function show({ level, topic, message, fix }: Diagnosis): void {
  const indented = (text: string): string => text.trimEnd().replaceAll('\n', `\n${INDENT}`);
  print(MARKS[level], '  ', styled('bold', `${topic} `.padEnd(12)), indented(message));
  if (fix) print(INDENT, styled('cyan', indented(fix)));
}
