import type { Disposition, Finding, OwnerAnswer, Reproduction, TurnInput, Usage } from './formats.js';
import type { RunState, Suspension } from './setback.js';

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
  /** What Relay saw of the blockers' commands, where it drove the reviewer. */
  reproductions?: Reproduction[];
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

/** Of the latest review. */
export function reproductionsOf({ turns }: Thread): Reproduction[] | undefined {
  return turns.findLast(({ input }) => input.review)?.reproductions;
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
