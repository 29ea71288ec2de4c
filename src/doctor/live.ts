import { providerOf, usesLogin } from '../agents/access.js';
import { programsFor } from '../agents/programs.js';
import { runAgent } from '../agents/run-agent.js';
import type { AgentResult, AgentTask } from '../agents/task.js';
import { TailSink } from '../host/streams.js';
import type { Runtime } from '../jobs/runtime.js';
import { redactorFor } from '../jobs/session.js';
import { spendingOutsideJob } from '../jobs/spending.js';
import type { AgentConfig } from '../model/config.js';
import type { Remark } from '../model/diagnosis.js';
import { counted } from '../model/text.js';
import { describeUsage, NO_USAGE } from '../model/usage.js';
import { INSIDE } from '../sandbox/sandbox.js';

const PROMPT = 'This is a test of the connection. Use no tool, and reply with the one word OK.\n';
const TIMEOUT_MS = 180_000;
/** An agent that sets to work all the same is stopped here. */
const CAPS = { usd: 1, tokens: 200_000 };
/** Counts that differ by less are the same, but for rounding. */
const TOLERANCE = 0.01;

/** One tiny real call through the sandbox, the agent and the gateway. It counts toward the daily cap. */
export async function callLive(
  runtime: Runtime,
  { agent, role, signal }: Pick<AgentTask, 'agent' | 'role' | 'signal'>,
): Promise<Remark[]> {
  if (!providerOf(agent)) return [{ level: 'ok', message: 'It names no `api`, so Relay has no call of its to try.' }];
  const { config, driver, holder } = runtime;
  const spending = spendingOutsideJob(runtime, { usage: NO_USAGE }, CAPS);
  const sandbox = await driver.open({ id: `doctor-live-${process.pid}`, holder, programs: programsFor(agent) });
  const result = await runAgent({
    ...{ agent, role, spending, prices: config.prices, limits: config.limits },
    ...{ runner: sandbox, cwd: INSIDE.repo, prompt: PROMPT, env: {}, allowHosts: [], transcript: new TailSink(1) },
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  }).finally(() => sandbox.destroy());
  const redact = await redactorFor(config);
  return findingsOf(agent, result).map((finding) => ({ ...finding, message: redact(finding.message) }));
}

function findingsOf(agent: AgentConfig, { run, ownCount }: AgentResult): Remark[] {
  const { ending, detail, usage, model = 'The model' } = run;
  const cost = `${counted(usage.calls, 'call')}: ${describeUsage(usage, 4)}`;
  if (ending !== 'finished') {
    const why = ending === 'aborted' ? 'It did not finish, and was stopped.' : detail;
    return [{ level: 'problem', message: `The live call failed. ${why}${usage.calls > 0 ? ` It made ${cost}.` : ''}` }];
  }
  if (usage.calls === 0) {
    const fix = 'Point the agent at the address in $RELAY_MODEL_URL.';
    return [{ level: 'problem', message: 'The agent finished, but no call of its reached the gateway.', fix }];
  }
  if (usesLogin(agent)) return [{ level: 'ok', message: `${model} answered. By the CLI's count alone, ${cost}.` }];
  return [{ level: 'ok', message: `${model} answered, in ${cost}.` }, ...compare(run, ownCount)];
}

function compare({ usage, agent }: AgentResult['run'], { tokens, usd }: AgentResult['ownCount'] = {}): Remark[] {
  if (!tokens) return [{ level: 'ok', message: 'The agent gives no count of its own to check that against.' }];
  const differs = (ours: number, theirs: number): boolean =>
    Math.abs(ours - theirs) > TOLERANCE * Math.max(ours, theirs);
  const ours = usage.input_tokens + usage.output_tokens;
  const theirs = tokens.input + tokens.cachedInput + tokens.cacheWrite + tokens.output;
  const said = `${agent} itself counts ${theirs.toLocaleString('en-US')} tokens${usd ? ` and $${usd.toFixed(4)}` : ''}`;
  const fix =
    "Compare both with the provider's usage page. If Relay's price is wrong, give the right one under `prices` in relay.yaml.";
  const agrees = !differs(ours, theirs) && !(usd && differs(usage.usd, usd));
  return [
    agrees
      ? { level: 'ok', message: `${said}, which agrees.` }
      : { level: 'warning', message: `${said}, which differs.`, fix },
  ];
}
