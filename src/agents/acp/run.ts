import { setTimeout as sleep } from 'node:timers/promises';
import { client, methods, type PermissionOption, type RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { CustomAgentConfig } from '../../model/config.js';
import { customProcess, JUDGE_NOTE } from '../custom-process.js';
import { isJudge, JUDGE_START } from '../layout.js';
import { supervise } from '../supervise.js';
import { type AgentTask, type Equipment, RESUME_NOTE, type RunReport } from '../task.js';
import type { Conclusion } from '../vendors/vendor.js';
import { Channel } from './channel.js';
import { conclusionOf, initialize, openSession } from './session.js';

/** How long an agent has to cancel its turn, and then to save its conversation and leave. */
const GRACE_MS = 2000;

/** One turn of an agent that speaks the Agent Client Protocol. With an empty prompt, only the handshake. */
export async function runAcp(task: AgentTask, agent: CustomAgentConfig, equipment: Equipment): Promise<RunReport> {
  const judging = isJudge(task);
  const ending = new AbortController();
  const channel = new Channel(() => ending.abort());
  const connection = client({ name: 'relay' })
    .onRequest(methods.client.session.requestPermission, ({ params }) => permit(params.options, task.signal))
    .connect(channel.stream);
  const { agent: peer } = connection;
  let sessionId: string | undefined;
  let conclusion: Conclusion | undefined;

  const converse = async (): Promise<Conclusion> => {
    const capabilities = await initialize(peer);
    if (!task.prompt) return {};
    const earlier = task.resume && !judging ? await task.conversation?.recall() : undefined;
    const place = { cwd: judging ? JUDGE_START : task.cwd, servers: equipment.settings?.servers ?? [] };
    sessionId = await openSession(peer, { agent, capabilities, earlier, ...place });
    await task.conversation?.keep(sessionId);
    task.signal.throwIfAborted();
    channel.beginTranscript();
    const text = (task.resume ? RESUME_NOTE : '') + task.prompt + (judging ? JUDGE_NOTE : '');
    const { stopReason } = await peer.request(methods.agent.session.prompt, {
      sessionId,
      prompt: [{ type: 'text', text }],
    });
    return stopReason === 'end_turn' ? {} : { error: `It stopped for this reason: ${stopReason}.` };
  };
  const endSoon = (): void => void sleep(GRACE_MS, undefined, { ref: false }).then(() => ending.abort());
  const cancel = (): void => {
    if (sessionId) peer.notify(methods.agent.session.cancel, { sessionId }).catch(() => undefined);
    endSoon();
  };
  task.signal.addEventListener('abort', cancel);
  if (task.signal.aborted) ending.abort();
  const talking = converse()
    .catch((error: unknown) => (channel.closed ? undefined : conclusionOf(error)))
    .then((concluded) => {
      conclusion = concluded;
      channel.stdin.end();
      endSoon();
    });

  try {
    const process = { ...customProcess(agent, equipment, judging), channel };
    const observed = await supervise({ ...task, signal: ending.signal }, process);
    await channel.close(talking);
    const { role, signal } = task;
    if (signal.aborted)
      return { observed: { ...observed, ending: { ending: 'aborted', detail: `The ${role} was stopped.` } } };
    // Once it has answered, it does not matter how it leaves.
    if (conclusion && observed.ending.ending !== 'over_limit')
      return { observed: { ...observed, ending: { ending: 'finished', detail: `The ${role} finished.` } }, conclusion };
    const left = observed.ending.ending === 'finished' || channel.overflowed;
    const detail = `The ${role} did not answer in the Agent Client Protocol.`;
    return { observed: left ? { ...observed, ending: { ending: 'crashed', detail } } : observed };
  } finally {
    task.signal.removeEventListener('abort', cancel);
    connection.close();
  }
}

/** The sandbox is what holds an agent in, so it may do whatever it asks. */
function permit(options: PermissionOption[], signal: AbortSignal): RequestPermissionResponse {
  const allowing =
    options.find(({ kind }) => kind === 'allow_once') ?? options.find(({ kind }) => kind === 'allow_always');
  const cancelled = !allowing || signal.aborted;
  return { outcome: cancelled ? { outcome: 'cancelled' } : { outcome: 'selected', optionId: allowing.optionId } };
}
