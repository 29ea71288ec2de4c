import { diagnoseAgent } from '../../agents/diagnose.js';
import { isJudge } from '../../agents/layout.js';
import type { AgentTask } from '../../agents/task.js';
import { callLive } from '../../doctor/live.js';
import type { Runtime } from '../../jobs/runtime.js';
import type { AgentConfig, Config } from '../../model/config.js';
import type { Diagnosis, Remark } from '../../model/diagnosis.js';

export type Check = (topic: string, look: () => Promise<Diagnosis[]>) => Promise<boolean>;

interface Use extends Pick<AgentTask, 'agent' | 'role'> {
  /** Where relay.yaml has it. */
  place: string;
}

/** Checks each agent once as a worker and once as a judge, whichever roles share it. With `live`, by a real call too. */
export async function examineAgents(runtime: Runtime, check: Check, live: AbortSignal | undefined): Promise<void> {
  const { config, driver, holder } = runtime;
  if (config.workers.length > config.limits.attempts) {
    const message = `limits.attempts is ${config.limits.attempts}, so not all of the ${config.workers.length} workers get a turn.`;
    await check('worker', async () => [{ topic: 'worker', level: 'warning', message, fix: 'Raise it in relay.yaml.' }]);
  }
  const seen = new Map<string, string>();
  for (const { place, agent, role } of usesIn(config)) {
    const topic = place.replace(/^agents\./, '');
    const about = (findings: Remark[]): Diagnosis[] => findings.map((one) => ({ topic, ...one }));
    const key = JSON.stringify([agent, isJudge({ role })]);
    const same = seen.get(key);
    if (same && live)
      await check(topic, async () => about([{ level: 'ok', message: `It is the same agent as ${same}.` }]));
    if (same) continue;
    seen.set(key, place);
    const starts = await check(topic, async () => about(await diagnoseAgent({ driver, holder, place, agent, config })));
    if (starts && live && !live.aborted)
      await check(topic, async () => about(await callLive(runtime, { agent, role, signal: live })));
  }
}

function usesIn({ workers, reviewer, planner, acceptor, agents }: Config): Use[] {
  const use = (place: string, role: Use['role'], agent: AgentConfig | 'none'): Use[] =>
    agent === 'none' ? [] : [{ place, role, agent }];
  return [
    ...workers.flatMap((agent, index) => use(workers.length > 1 ? `worker[${index}]` : 'worker', 'worker', agent)),
    ...use('reviewer', 'reviewer', reviewer),
    ...use('planner', 'planner', planner),
    ...use('acceptor', 'acceptor', acceptor),
    ...Object.entries(agents).flatMap(([name, agent]) => use(`agents.${name}`, 'worker', agent)),
  ];
}
