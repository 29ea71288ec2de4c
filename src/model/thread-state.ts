import { type Entry, eventOf, type JournalEvent } from './events.js';
import type { Finding } from './formats.js';
import { afterStart, afterSuspension, NOT_STARTED } from './setback.js';
import { isWork, type Thread, type ThreadOpening, type Turn, type Work } from './thread.js';
import { NO_USAGE, totalUsage } from './usage.js';

/** A thread is nothing but its journal entries. */
export function foldThread(name: string, entries: Entry[]): Thread | undefined {
  let thread: Thread | undefined;
  for (const entry of entries) {
    if (entry.type === 'thread_opened') thread = opened(name, entry.data);
    else if (thread) Object.assign(thread, changeBy(thread, eventOf(entry), { at: entry.at, hash: entry.hash }));
  }
  return thread;
}

function opened(name: string, opening: ThreadOpening): Thread {
  const counts = { rounds: 0, revisions: [], spent: NO_USAGE, runs: 0, run: NOT_STARTED };
  const lists = { turns: [], open: [], waived: [], decisions: [] };
  const standing = { state: 'open', reason: null, next: 'producer', work: null, pass: null, receipt: null } as const;
  return { ...opening, name, ...counts, ...lists, ...standing };
}

function changeBy(thread: Thread, event: JournalEvent, stamp: { at: string; hash: string }): Partial<Thread> {
  switch (event.type) {
    case 'thread_joined':
      return { seats: { ...thread.seats, [event.seat]: event.party } };
    case 'thread_frozen':
      return { ...handedOver(event.work), run: NOT_STARTED };
    case 'thread_turn': {
      const { type: _type, ...data } = event;
      const turn = { ...data, ...stamp, number: thread.turns.length + 1 };
      return { turns: [...thread.turns, turn], run: NOT_STARTED, ...afterTurn(thread, turn) };
    }
    case 'thread_driving':
      return { run: afterStart(thread.run), runs: thread.runs + 1 };
    case 'thread_delayed':
      return { run: afterSuspension(thread.run, event.delay) };
    case 'thread_spent':
      return { spent: totalUsage([thread.spent, event.usage]) };
    case 'thread_waiting':
      return { state: event.state, reason: event.reason, run: NOT_STARTED };
    case 'thread_closed':
      return { state: event.approved ? 'approved' : 'abandoned', reason: null, receipt: event.receipt ?? null };
    default:
      // The seals of its records share the subject.
      return {};
  }
}

function handedOver(work: Work): Partial<Thread> {
  return { work, pass: null, next: 'reviewer', state: 'open', reason: null, receipt: null };
}

function afterTurn(thread: Thread, turn: Turn): Partial<Thread> {
  const { input } = turn;
  if (isWork(input))
    return { ...handedOver(turn.work as Work), revisions: [...thread.revisions, input.dispositions ?? []] };
  if (input.kind === 'decision') return afterDecision(thread, turn);
  if (input.kind === 'review') {
    const passed = input.review?.verdict === 'pass';
    return { open: turn.open, next: 'producer', pass: passed ? turn : null, rounds: passed ? 0 : thread.rounds + 1 };
  }
  return input.hand_back ? { next: 'producer' } : {};
}

function afterDecision({ seats, open, waived, decisions, reason }: Thread, { input, at }: Turn): Partial<Thread> {
  const closed = ({ id }: Finding): boolean => input.closes?.includes(id) === true;
  return {
    state: 'open',
    reason: null,
    rounds: 0,
    revisions: [],
    spent: NO_USAGE,
    open: open.filter((finding) => !closed(finding)),
    waived: [...waived, ...open.filter(closed)],
    decisions: [...decisions, { question: reason ?? 'Nothing was asked.', answer: input.text ?? '', at }],
    ...(input.swap && { seats: { producer: seats.reviewer, reviewer: seats.producer }, next: 'producer' as const }),
  };
}
