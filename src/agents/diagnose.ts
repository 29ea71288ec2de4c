import { TailSink } from '../host/streams.js';
import type { AgentConfig, Price, VendorAgentConfig } from '../model/config.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { explain } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import { INSIDE, type SandboxDriver } from '../sandbox/sandbox.js';
import { accessOf, keyVariableOf } from './access.js';
import { programsFor } from './programs.js';
import { VENDORS } from './vendors/index.js';

const START_TIMEOUT_MS = 120_000;

interface Subject {
  driver: SandboxDriver;
  holder: string;
  role: string;
  agent: AgentConfig;
  /** With these, a model that has none is pointed out. */
  prices?: Record<string, Price>;
}

type Finding = Omit<Diagnosis, 'topic'>;

/** Starts the agent in its sandbox, with no way out, so that nothing is spent. */
export async function diagnoseAgent(subject: Subject): Promise<Diagnosis[]> {
  const { agent, role, prices } = subject;
  const findings = [await tryStarting(subject)];
  if (agent.agent !== 'command') findings.push(checkAccess(agent), ...(prices ? checkPrice(agent, prices) : []));
  return findings.map((finding) => ({ topic: role, ...finding }));
}

async function tryStarting({ driver, holder, role, agent }: Subject): Promise<Finding> {
  const scripted = agent.agent === 'command';
  const what = scripted ? 'Its command' : agent.agent;
  const fix = scripted
    ? `Correct ${role}.run in relay.yaml.`
    : `npm install -g ${VENDORS[agent.agent].package}, or set ${role}.bin in relay.yaml.`;
  // A command cannot be started without setting it to work, so the sandbox's shell only parses it.
  const request = scripted
    ? { command: 'sh -n', stdin: agent.run }
    : { command: `${INSIDE.programs}/${agent.agent} --version` };
  const [stdout, stderr] = [new TailSink(1024), new TailSink(1024)];
  try {
    const sandbox = await driver.open({ id: `doctor-${role}-${process.pid}`, holder, programs: programsFor(agent) });
    const { exitCode } = await sandbox
      .run({ ...request, stdout, stderr, signal: AbortSignal.timeout(START_TIMEOUT_MS) })
      .finally(() => sandbox.destroy());
    if (exitCode !== 0) throw new Error(oneLine(stderr.text() || stdout.text()) || `exit status ${exitCode}`);
  } catch (error) {
    return { level: 'problem', message: `${what} does not start in the sandbox: ${explain(error)}`, fix };
  }
  const seen = scripted ? "parses in the sandbox's shell" : `starts in the sandbox (${oneLine(stdout.text(), 80)})`;
  return { level: 'ok', message: `${what} ${seen}.` };
}

function checkAccess(agent: VendorAgentConfig): Finding {
  const access = accessOf(agent);
  if ('problem' in access) return { level: 'problem', message: access.problem, fix: access.fix };
  if ('key' in access) return { level: 'ok', message: `The key in ${keyVariableOf(agent)} stays on the host.` };
  return {
    level: 'warning',
    message: `With staged-login, ${agent.agent} holds the owner's token, and no budget stops it within a run.`,
    fix: 'Use an API key, and remove `auth: staged-login`.',
  };
}

function checkPrice({ agent, model }: VendorAgentConfig, prices: Record<string, Price>): Finding[] {
  if (Object.keys(prices).some((name) => name.includes(model ?? ''))) return [];
  return [
    {
      level: 'warning',
      message: `No price is known for ${model ?? `${agent}'s model`}, so limits.tokens caps it, and limits.usd and limits.daily_usd do not.`,
      fix: `Add to relay.yaml, in dollars per million tokens: prices: { ${model ?? 'MODEL'}: { input: N, output: N } }`,
    },
  ];
}
