import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { attemptDir } from '../evidence/folder.js';
import { type Entry, eventOf, type JournalEvent } from '../model/events.js';
import type { AgentFacts, Launch, Result, Usage } from '../model/formats.js';
import { specSubject } from '../model/journal.js';
import { planSubject, type RecordedRun, slicesOf } from '../model/plan.js';
import { counted } from '../model/text.js';
import { totalUsage } from '../model/usage.js';
import type { Store } from '../store/store.js';

export interface ChainLink {
  role: 'planner' | 'reviewer' | 'resolver' | 'implementer' | 'acceptor';
  about: string;
  agent: string;
  outcome: string;
  /** Of the signed attestation that holds this part. */
  sha256: string;
  usage: Usage;
}

/** Every agent that had a part in a program, in the journal's order. */
export function chainOf(home: Home, store: Store, id: string): ChainLink[] {
  const events = store
    .entries({ subject: planSubject(id) })
    .map((entry) => ({ seq: entry.seq, event: eventOf(entry) }));
  const slices = new Set(
    events.flatMap(({ event }) =>
      event.type === 'plan_proposed' ? slicesOf(event.proposal).map(({ spec }) => spec.id) : [],
    ),
  );
  const attempts = [...slices].flatMap((slice) =>
    store
      .entries({ subject: specSubject(slice), type: 'attempt_finished' })
      .map((entry) => ({ seq: entry.seq, links: attemptLinks(home, slice, entry) })),
  );
  return [...events.map(({ seq, event }) => ({ seq, links: planLinks(event) })), ...attempts]
    .sort((a, b) => a.seq - b.seq)
    .flatMap(({ links }) => links);
}

function planLinks(event: JournalEvent): ChainLink[] {
  switch (event.type) {
    case 'plan_proposed': {
      const outcome = `${counted(slicesOf(event.proposal).length, 'slice')}, ${event.sha256.slice(0, 12)}`;
      return [chainLink(event.link, event.role, 'plan', outcome)];
    }
    case 'plan_rejected':
      return [chainLink(event.link, event.role, 'plan', 'not accepted')];
    case 'plan_reviewed':
      return [chainLink(event.link, 'reviewer', event.look, event.verdict)];
    case 'plan_accepted': {
      const { verdict, commit } = event.acceptance;
      return event.link ? [chainLink(event.link, 'acceptor', 'result', `${verdict}, ${commit.slice(0, 12)}`)] : [];
    }
    case 'plan_delayed':
    case 'plan_stopped': {
      if (!event.unfinished) return [];
      const { link, role, about } = event.unfinished;
      return [chainLink(link, role, about, event.type === 'plan_delayed' ? 'delayed' : 'stopped')];
    }
    default:
      return [];
  }
}

function chainLink(
  { agent, record, usage }: RecordedRun,
  role: ChainLink['role'],
  about: string,
  outcome: string,
): ChainLink {
  return { role, about, agent: nameOf(agent), outcome, sha256: record, usage };
}

function attemptLinks(home: Home, slice: string, { data }: Entry<'attempt_finished'>): ChainLink[] {
  const read = <T>(name: string): T =>
    JSON.parse(readFileSync(join(attemptDir(home, slice, data.attempt), name), 'utf8'));
  const { worker, reviewer } = read<Launch>('launch.json');
  const common = { about: `${slice}/${data.attempt}`, sha256: data.attestation_sha256 };
  return read<Result>('result.json').rounds.flatMap(({ round, worker: run, grade, review }): ChainLink[] => {
    const outcome = grade ? `${grade.outcome}, ${grade.candidate.slice(0, 12)}` : data.outcome;
    const built: ChainLink[] = run
      ? [{ ...common, role: round > 1 ? 'resolver' : 'implementer', agent: nameOf(worker), outcome, usage: run.usage }]
      : [];
    if (!review || reviewer === 'none') return built;
    const usage = totalUsage(review.runs.map((one) => one.usage));
    return [...built, { ...common, role: 'reviewer', agent: nameOf(reviewer), outcome: review.verdict, usage }];
  });
}

function nameOf({ agent, model }: AgentFacts): string {
  return model ? `${agent} ${model}` : agent;
}
