import { stringify } from 'yaml';
import { withInstructions } from '../agents/instructions.js';
import { programsFor } from '../agents/programs.js';
import { runAgent } from '../agents/run-agent.js';
import { listFiles } from '../git/diff.js';
import { commitTree, editTree } from '../git/objects.js';
import { within } from '../grading/paths.js';
import { TailSink } from '../host/streams.js';
import { benchOf } from '../jobs/runtime.js';
import { redactorFor } from '../jobs/session.js';
import { spendingOutsideJob } from '../jobs/spending.js';
import { explain, InputError, messageOf } from '../model/errors.js';
import type { PolicySection, Usage } from '../model/formats.js';
import { fenced, oneLine } from '../model/text.js';
import { NO_USAGE } from '../model/usage.js';
import { checkFormat } from '../model/validate.js';
import { RUNNERS } from '../runners/index.js';
import { prepareBase } from '../workspace/prepare.js';
import { openWorkspace } from '../workspace/workspace.js';
import { extended } from './candidates.js';
import { compareTrials, policyOf, type Search, type Trial, tryPolicy, works } from './search.js';
import { surveyBase } from './survey.js';

const ROUNDS = 2;
/** How to run the tests. What may be reached, and what need not pass, is not an agent's to say. */
const KEYS = ['preset', 'install', 'setup', 'build', 'runner', 'test', 'report', 'reports'] as const;

export interface Asked {
  best: Trial;
  usage: Usage;
  /** Why its last proposal did not count, if it did not. */
  rejection?: string;
}

/** Lets the worker's agent propose a policy. One counts only if Relay's own run of it is the strongest so far. */
export async function askAgent(search: Search, from: Trial): Promise<Asked> {
  const asked: Asked = { best: from, usage: NO_USAGE };
  let last = from;
  for (let round = 1; round <= ROUNDS && !works(asked.best); round += 1) {
    search.watch.onStage(`Asking the agent for a policy (${round} of ${ROUNDS})`);
    const { run, answer } = await runOnBase(search, await promptFor(search, last, asked.rejection), asked);
    if (run.ending !== 'finished') return { ...asked, rejection: `The agent did not finish. ${run.detail}` };
    try {
      const change = {
        why: 'The agent proposed this, and it ran in a clean sandbox.',
        section: proposalIn(search, from.section, answer),
      };
      last = await tryPolicy(search, [...from.changes, change]);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      asked.rejection = explain(error);
      continue;
    }
    const { problem, flaw, passed } = last.survey;
    if (problem || flaw || passed === 0 || compareTrials(last, asked.best) <= 0)
      asked.rejection = `In a clean sandbox it did no better. ${oneLine(problem?.message ?? flaw ?? '', 300)}`.trim();
    else if (await passesWithoutCode(search, last))
      asked.rejection = "Its tests pass without the project's files, so they test nothing.";
    else [asked.best, asked.rejection] = [last, undefined];
  }
  return asked;
}

/** In a bare checkout, since setup may be what fails. Nothing that it leaves there is kept. */
async function runOnBase({ runtime, base, watch }: Search, prompt: string, asked: Asked): ReturnType<typeof runAgent> {
  const { worker: agent, prices, limits, policy } = runtime.config;
  const bench = { ...benchOf(runtime), policy: { ...policy, setup: undefined } };
  const id = `doctor-agent-${process.pid}`;
  const signal = AbortSignal.any([watch.signal, AbortSignal.timeout(watch.timeoutMs)]);
  const prepared = await prepareBase(bench, { id: `${id}-setup`, base, log: () => new TailSink(1), signal });
  const workspace = await openWorkspace(bench, prepared, { id, commit: base, programs: programsFor(agent), signal });
  const spending = spendingOutsideJob(runtime, asked);
  const place = { runner: workspace, cwd: workspace.folder, env: {}, allowHosts: asked.best.policy.allow_hosts };
  const result = await runAgent({
    ...place,
    agent,
    role: 'worker',
    prompt: withInstructions(agent, prompt),
    transcript: new TailSink(1),
    prices,
    limits,
    spending,
    signal,
  }).finally(() => workspace.destroy());
  watch.signal.throwIfAborted();
  return result;
}

async function promptFor({ runtime }: Search, { section, survey }: Trial, rejection?: string): Promise<string> {
  const redact = await redactorFor(runtime.config);
  const tried = Object.fromEntries(Object.entries(section).filter(([key]) => [...KEYS, 'suites'].includes(key)));
  const outcome =
    survey.problem?.message ?? survey.flaw ?? 'It gives no result for each test, or some tests do not load.';
  return redact(
    [
      "Find out how to install this project and run its tests, so that each test's result can be read. Try your commands here. Change no file of the project's, and add nothing to its dependencies: only your answer is kept.",
      `This policy was tried:\n\n${fenced(stringify(tried))}\n\n${fenced(`${outcome}\n${survey.log.slice(-4000)}`)}`,
      ...(rejection ? [`Your last answer did not count:\n\n${fenced(rejection)}`] : []),
      'Write one JSON object to the file named by $RELAY_OUTPUT. It replaces that policy, and may have these keys:',
      [
        `- preset: one of ${Object.keys(RUNNERS).join(', ')}. It installs dependencies and adds a reporter by itself.`,
        "- install: the command that installs dependencies, within the preset's setup. Or setup: a script that replaces all of it. Only these reach the network.",
        '- build: a command that runs before the tests.',
        "- runner: the command that starts the preset's runner, with its arguments and variables.",
        '- test and report, for a runner with no preset: a command that writes "junit" or "tap" to the file named by $RELAY_REPORT, or to the globs in the list reports. It must exit 0 only if all tests pass.',
        '- tests: globs for test files that lie in unusual places.',
      ].join('\n'),
    ].join('\n\n'),
  );
}

function proposalIn(search: Search, own: PolicySection, answer = ''): PolicySection {
  let proposed: PolicySection;
  try {
    proposed = { ...JSON.parse(answer) };
  } catch (error) {
    throw new InputError(`The answer is not JSON: ${oneLine(messageOf(error))}`);
  }
  const stray = Object.keys(proposed).find((key) => ![...KEYS, 'tests'].includes(key));
  if (stray) throw new InputError(`The answer may not set ${oneLine(stray)}.`);
  const checked = checkFormat('relay', { repo: '.', worker: { agent: 'claude' }, reviewer: 'none', policy: proposed });
  if (!checked.ok) throw new InputError(`The answer is no policy: ${checked.problems.join('; ')}.`);
  const linters = own.suites?.filter(({ lint }) => lint);
  const commands = Object.fromEntries(KEYS.map((key) => [key, proposed[key]]));
  const section = extended(
    { ...own, ...commands, suites: linters?.length ? linters : undefined },
    'tests',
    proposed.tests ?? [],
  );
  policyOf(search, section);
  return section;
}

/** A command could write a report of its own. So all is taken away but what installs the packages, and that must show. */
async function passesWithoutCode({ runtime, base, watch }: Search, { policy, survey }: Trial): Promise<boolean> {
  const { repository } = runtime;
  const isKept = within(policy, [...policy.setup_inputs, ...policy.locked]);
  const edits = (await listFiles(repository, base)).flatMap((path) =>
    isKept(path) ? [] : { path, remove: true as const },
  );
  const tree = await editTree(repository, base, edits);
  const emptied = await commitTree(repository, { tree, parents: [base], message: 'Remove the code' });
  const bench = { ...benchOf(runtime), policy };
  const after = await surveyBase({ ...bench, cacheDir: `${bench.cacheDir}/unmerged` }, emptied, watch, { quick: true });
  return after.passed >= survey.passed;
}
