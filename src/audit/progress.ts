import type { AgentRun, Baseline, Grade, HostContact, Result, Review, Round, WorkerAnswer } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import type { EventOf } from '../model/spec-events.js';
import { NO_USAGE, totalUsage } from '../model/usage.js';
import type { Store } from '../store/store.js';
import type { Story } from './story-shape.js';

export interface Progress extends Pick<Result, 'baseline' | 'rounds' | 'hosts' | 'cost'> {
  steps: Story['steps'];
}

/** How far a spec's open attempt has come, by the journal. */
export function progressOf(store: Store, id: string): Progress {
  const subject = specSubject(id);
  const after = store.last({ subject, type: 'attempt_started' })?.seq;
  const steps = new Map<string, Story['steps'][number]>();
  const results = new Map<string, unknown>();
  const cost: Progress['cost'] = {};
  type Data = Omit<EventOf<'step_finished'>, 'type'> & Omit<EventOf<'spent'>, 'type'>;
  for (const { type, at, data } of store.entries<Data>({ subject, after })) {
    if (type === 'step_started') steps.set(data.step, { name: data.step, started_at: at, finished_at: null });
    if (type === 'spent') cost[data.role] = totalUsage([cost[data.role] ?? NO_USAGE, data.usage]);
    if (type !== 'step_finished') continue;
    steps.set(data.step, { name: data.step, started_at: steps.get(data.step)?.started_at ?? at, finished_at: at });
    results.set(data.step, data.result);
  }

  const rounds: Round[] = [];
  for (let round = 1; steps.has(`work-${round}`) || steps.has(`grade-${round}`); round += 1) {
    const worked = results.get(`work-${round}`) as { run: AgentRun; answer?: WorkerAnswer } | undefined;
    const grade = results.get(`grade-${round}`) as Grade | undefined;
    const review = results.get(`review-${round}`) as Review | undefined;
    rounds.push({ round, worker: worked?.run, answer: worked?.answer, candidate: grade?.candidate, grade, review });
  }
  const setupHosts = (results.get('prepare') ?? []) as HostContact[];
  const hosts = [...setupHosts, ...rounds.flatMap(({ worker }) => worker?.hosts ?? [])];
  return { steps: [...steps.values()], rounds, hosts, cost, baseline: results.get('baseline') as Baseline | undefined };
}
