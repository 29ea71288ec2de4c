import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { daemonStatus } from '../daemon/heartbeat.js';
import type { SpecRecord, SpecState } from '../model/spec-record.js';
import { counted, shellQuote } from '../model/text.js';
import type { ProgramSummary } from '../planning/summary.js';
import { landingNeed } from '../store/landing-need.js';
import { openThreads } from '../threads/journal.js';
import { type Site, specUrl } from './site.js';

/** Something that goes no further until the owner acts. */
export interface Need {
  title: string;
  state: string;
  reason: string | null;
  commands: string[];
  url?: string;
}

export const NEEDY_STATES: SpecState[] = ['blocked', 'unapproved', 'invalid', 'failed'];
const SHOWN_PER_STATE = 10;

/** `more` counts the specs that are left to the list. */
export function needsOf(site: Site, programs: ProgramSummary[]): { needs: Need[]; more: number } {
  const { home, store } = site;
  const counts = store.counts();
  const specs = NEEDY_STATES.flatMap((state) => store.latest([state], SHOWN_PER_STATE)).map(
    ({ id, state, reason }): Need => {
      const commands = commandsFor(home, store.spec(id) as SpecRecord);
      // The command stands just below.
      return {
        title: id,
        state,
        reason: reason?.replace(/ (Reply with|Run) `relay [^`]*`\.$/, '') ?? null,
        commands,
        url: specUrl(id),
      };
    },
  );
  const plans = programs.flatMap(({ id, state, reason, goal, command }): Need[] =>
    command ? [{ title: `Plan ${id}`, state, reason: reason ?? goal, commands: [command] }] : [],
  );
  const threads = openThreads(store).flatMap(({ name, state, reason }): Need[] =>
    state === 'open' ? [] : [{ title: `Thread ${name}`, state, reason, commands: [`relay thread show ${name}`] }],
  );
  const more = NEEDY_STATES.reduce((sum, state) => sum + (counts[state] ?? 0), 0) - specs.length;
  const stuck = landingNeed(store);
  const promotion = stuck ? [{ title: 'Promotion', state: 'blocked', reason: stuck, commands: ['relay promote'] }] : [];
  return { needs: [...daemonNeeds(site, counts), ...promotion, ...plans, ...threads, ...specs], more };
}

export function commandsFor(home: Home, { id, state, inbox, question, contested, obstructed }: SpecRecord): string[] {
  const file = shellQuote(join(home.inbox, inbox.file));
  if (state === 'unapproved') return [`relay approve ${file}`];
  if (state === 'invalid') return [`relay check ${file}`];
  if (state === 'passed') return [`relay merge ${id}`];
  if (state !== 'blocked' && state !== 'failed' && state !== 'cancelled') return [];
  const waivers = contested.map((finding) => `relay waive ${id} --reason 'WHY' -- ${shellQuote(finding.id)}`);
  if (question) return [`relay answer ${id} 'YOUR ANSWER'`, ...waivers];
  return [...(obstructed ? [`relay show ${id}/${obstructed.attempt}`] : []), `relay retry ${id}`];
}

function daemonNeeds({ home, store }: Site, { queued = 0, running = 0 }: Partial<Record<SpecState, number>>): Need[] {
  const daemon = daemonStatus(home, store);
  if (daemon.paused)
    return [{ title: 'Launching', state: 'paused', reason: daemon.paused, commands: ['relay resume'] }];
  if (daemon.running || queued + running === 0) return [];
  const reason = `No daemon is running, and ${counted(queued + running, 'spec')} would use one.`;
  return [{ title: 'The daemon', state: 'stopped', reason, commands: ['relay daemon'] }];
}
