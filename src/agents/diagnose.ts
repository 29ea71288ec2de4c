import { TailSink } from '../host/streams.js';
import { type AgentConfig, type Config, type CustomAgentConfig, isVendor } from '../model/config.js';
import type { Remark } from '../model/diagnosis.js';
import { explain, InputError } from '../model/errors.js';
import { counted, listed, oneLine } from '../model/text.js';
import { INSIDE, type Sandbox, type SandboxDriver } from '../sandbox/sandbox.js';
import { accessOf, billerOf, keyVariableOf, providerOf } from './access.js';
import { commandLineOf } from './custom-process.js';
import { programsFor } from './programs.js';
import { type AgentSettings, settingsOrProblem } from './settings/folder.js';
import { VENDORS } from './vendors/index.js';

const START_TIMEOUT_MS = 120_000;

interface Subject {
  driver: SandboxDriver;
  holder: string;
  /** Where relay.yaml has it, such as `worker`. */
  place: string;
  agent: AgentConfig;
  config: Pick<Config, 'prices' | 'limits'>;
}

/** Starts the agent in its sandbox, with no way out, so that nothing is spent. */
export async function diagnoseAgent(subject: Subject): Promise<Remark[]> {
  const { agent } = subject;
  const ofModel = providerOf(agent) ? [checkAccess(agent), ...(await checkPrice(subject))] : [];
  const settings = await settingsOrProblem(agent);
  const started = await tryStarting(subject, settings instanceof InputError ? undefined : settings);
  return [started, ...ofModel, ...checkSettings(agent, settings)];
}

async function tryStarting(subject: Subject, settings: AgentSettings | undefined): Promise<Remark> {
  const { driver, holder, place, agent } = subject;
  const what = isVendor(agent) ? agent.agent : 'Its command';
  try {
    const sandbox = await driver.open({ id: `doctor-agent-${process.pid}`, holder, programs: programsFor(agent) });
    const seen = await start(sandbox, subject, settings).finally(() => sandbox.destroy());
    return { level: 'ok', message: `${what} ${seen}.` };
  } catch (error) {
    const fix = isVendor(agent)
      ? `npm install -g ${VENDORS[agent.agent].package}, or set ${place}.bin in relay.yaml.`
      : `Correct ${place}.run in relay.yaml. \`bin\` beside it brings a program of this machine's into the sandbox.`;
    return { level: 'problem', message: `${what} does not start in the sandbox: ${explain(error)}`, fix };
  }
}

async function start(sandbox: Sandbox, subject: Subject, settings: AgentSettings | undefined): Promise<string> {
  const { agent } = subject;
  const signal = AbortSignal.timeout(START_TIMEOUT_MS);
  if (agent.agent === 'acp') return shakeHands(sandbox, agent, subject, settings, signal);
  // A command cannot be started without setting it to work, so the sandbox's shell only parses it.
  const request = isVendor(agent)
    ? { command: `${INSIDE.programs}/${agent.agent} --version` }
    : { command: 'sh -n', stdin: commandLineOf(agent) };
  const [stdout, stderr] = [new TailSink(1024), new TailSink(1024)];
  const { exitCode } = await sandbox.run({ ...request, stdout, stderr, signal });
  if (exitCode !== 0) throw new Error(oneLine(stderr.text() || stdout.text()) || `exit status ${exitCode}`);
  return isVendor(agent) ? `starts in the sandbox (${oneLine(stdout.text(), 80)})` : "parses in the sandbox's shell";
}

async function shakeHands(
  runner: Sandbox,
  agent: CustomAgentConfig,
  { config }: Subject,
  settings: AgentSettings | undefined,
  signal: AbortSignal,
): Promise<string> {
  const { runAcp } = await import('./acp/run.js');
  const spending = { exhausted: () => undefined, record: () => {} };
  const task = { runner, cwd: INSIDE.repo, prompt: '', env: {}, allowHosts: [], transcript: new TailSink(1) };
  const { observed, conclusion } = await runAcp(
    { ...task, ...config, agent, role: 'worker', spending, signal },
    agent,
    { settings },
  );
  if (!conclusion || conclusion.error) throw new Error(conclusion?.error ?? observed.ending.detail);
  return 'starts in the sandbox, and speaks the Agent Client Protocol';
}

function checkAccess(agent: AgentConfig): Remark {
  const access = accessOf(agent);
  if ('problem' in access) return { level: 'problem', message: access.problem, fix: access.fix };
  if ('login' in access) {
    const message = `With staged-login, ${agent.agent} holds the owner's token, and no budget stops it within a run.`;
    return { level: 'warning', message, fix: 'Use an API key, and remove `auth: staged-login`.' };
  }
  const message = access.key
    ? `The key in ${keyVariableOf(agent)} stays on the host.`
    : 'It has no `api_key_env`, so no key is sent.';
  return { level: 'ok', message };
}

/** A vendor's CLI turns a short name such as `sonnet` into a model's, so only a call can tell its price. */
async function checkPrice({ agent, config }: Subject): Promise<Remark[]> {
  const [{ Prices }, { listingOf }] = await Promise.all([
    import('../gateway/prices.js'),
    import('../gateway/price-table.js'),
  ]);
  const { model } = agent;
  const baseUrl = billerOf(agent);
  const say = (message: string): Remark[] => [{ level: 'ok', message }];
  if (model && new Prices({ prices: config.prices }).ownPrice(model))
    return say(`${model} has the price in relay.yaml.`);
  if (!baseUrl)
    return say('A subscription has no price for a token, so limits.tokens caps it, and limits.usd does not.');
  if (!model || (isVendor(agent) && !/\d/.test(model)))
    return say('Each call is priced by the model that it asks for. `relay doctor --live` shows which that is.');
  const listing = listingOf(model, baseUrl);
  if (listing && !listing.estimate) return say(`${model} has its public price.`);
  const message = listing
    ? `The price table lacks ${model}, so its cost is estimated at the price of ${listing.model.id}.`
    : `No price is known for ${model}, so limits.tokens caps it, and limits.usd and limits.daily_usd do not.`;
  const fix = `Add to relay.yaml, in dollars per million tokens: prices: { ${JSON.stringify(model)}: { input: N, cached_input: N, output: N } }`;
  return [{ level: 'warning', message, fix }];
}

function checkSettings(agent: AgentConfig, settings: AgentSettings | InputError | undefined): Remark[] {
  if (!settings) return [];
  if (settings instanceof InputError) return [{ level: 'problem', message: settings.message, fix: settings.fix }];
  const { files, servers, withheld, sha256 } = settings;
  const given = `${counted(files.length, 'file')} and ${counted(servers.length, 'MCP server')}`;
  const kept = withheld.length > 0 ? ` Credentials stay behind, in ${oneLine(listed(withheld), 600)}.` : '';
  const message = `It gets ${given} from ${agent.settings} (${sha256.slice(0, 12)}).${kept}`;
  if (files.length + servers.length > 0) return [{ level: 'ok', message }];
  return [{ level: 'warning', message, fix: 'Put skills/, agents/ or mcp.json directly in that folder.' }];
}
