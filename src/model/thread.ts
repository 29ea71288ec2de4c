import { type Entry, eventOf, type JournalEvent } from './events.js';
import type { Disposition, Finding, OwnerAnswer, TurnInput, Usage } from './formats.js';
import { afterStart, afterSuspension, NOT_STARTED, type RunState, type Suspension } from './setback.js';
import { NO_USAGE, totalUsage } from './usage.js';

export type Seat = 'producer' | 'reviewer';

export const OWNER = 'owner';

export interface Party {
  name: string;
  /** Relay runs a configured agent for this party. */
  driven: boolean;
}

export interface ThreadOpening {
  goal: string;
  done: string[];
  /** The artifact is this branch's tip. Null on a detached HEAD. */
  branch: string | null;
  /** Where uncommitted changes to the artifact would be. */
  worktree: string;
  base: string;
  max_rounds: number;
  /** Made by `relay review`, whose producer freezes a subject in place of taking a turn. */
  solo: boolean;
  seats: Record<Seat, Party | null>;
}

/** What was put before the reviewer. */
export interface Work {
  by: string;
  base: string;
  commit: string;
  /** Set where the subject is whole files, not a change. */
  paths?: string[];
  /** Pasted feedback, claim by claim. */
  claims?: Finding[];
}

export interface TurnData {
  by: string;
  seat: Seat | 'owner';
  input: TurnInput;
  /** The work that was handed over, or that the verdict is on. */
  work?: Work;
  /** The findings open after a review. */
  open?: Finding[];
  /** An owner's decision, as signed. */
  signed?: string;
  /** The sealed record of the agent's run, where Relay drove it. */
  record?: string;
}

/** Its hash is its journal entry's, which covers all before it. */
export interface Turn extends TurnData {
  number: number;
  at: string;
  hash: string;
}

export type ThreadEvent =
  | ({ type: 'thread_opened' } & ThreadOpening)
  | { type: 'thread_joined'; seat: Seat; party: Party }
  | { type: 'thread_frozen'; work: Work }
  | ({ type: 'thread_turn' } & TurnData)
  | { type: 'thread_driving' }
  | { type: 'thread_delayed'; delay: Suspension }
  | { type: 'thread_spent'; usage: Usage }
  | { type: 'thread_waiting'; state: 'paused' | 'escalated'; reason: string }
  | { type: 'thread_closed'; by: string; approved: boolean; receipt?: string };

export interface Thread extends ThreadOpening {
  name: string;
  state: 'open' | 'paused' | 'escalated' | 'approved' | 'abandoned';
  /** What the owner is asked, while paused or escalated. */
  reason: string | null;
  /** Who acts next while the thread is open. */
  next: Seat;
  turns: Turn[];
  work: Work | null;
  /** The pass on `work`, if there is one. */
  pass: Turn | null;
  open: Finding[];
  waived: Finding[];
  decisions: OwnerAnswer[];
  /** These three count from the owner's last decision. */
  rounds: number;
  revisions: Disposition[][];
  spent: Usage;
  /** Agent runs begun in all. */
  runs: number;
  run: RunState;
  receipt: string | null;
}

export function threadSubject(name: string): string {
  return `thread:${name}`;
}

/** A thread is nothing but its journal entries. */
export function foldThread(name: string, entries: Entry[]): Thread | undefined {
  let thread: Thread | undefined;
  for (const entry of entries) {
    if (entry.type === 'thread_opened') thread = opened(name, entry.data);
    else if (thread) Object.assign(thread, changeBy(thread, eventOf(entry), { at: entry.at, hash: entry.hash }));
  }
  return thread;
}

export function isClosed({ state }: Thread): boolean {
  return state === 'approved' || state === 'abandoned';
}

/** Whether it is the turn of a seat that Relay drives. Work that has passed is left as it is. */
export function isDriven({ state, seats, next, pass }: Thread): boolean {
  return state === 'open' && seats[next]?.driven === true && !pass;
}

export function seatOf({ seats }: Thread, name: string): Seat | undefined {
  return (['producer', 'reviewer'] as const).find((seat) => seats[seat]?.name === name);
}

export function isWork({ kind }: TurnInput): boolean {
  return kind === 'plan' || kind === 'fix';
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
