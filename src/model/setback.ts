import type { Limits } from './config.js';
import { counted } from './text.js';

/** Why a job was put aside unfinished. None of these is the fault of its work. */
export type SuspendCause =
  | 'interrupted'
  | 'steered'
  | 'shutdown'
  | 'paused'
  | 'infra'
  | 'launch'
  | 'rate_limit'
  | 'outage'
  | 'daily_cap'
  | AccountCause
  | 'unfit';

/** Causes that hold for every job until the owner has seen to a key, an account or relay.yaml. */
export const ACCOUNT_CAUSES = ['bad_key', 'no_credit', 'bad_agent'] as const;
export type AccountCause = (typeof ACCOUNT_CAUSES)[number];

export function isAccountCause(cause: string | undefined): cause is AccountCause {
  return ACCOUNT_CAUSES.includes(cause as AccountCause);
}

export const WAITS_FOR_PROVIDER: SuspendCause[] = ['rate_limit', 'outage'];

/** Why a run of a job stopped before its end. */
export interface Stop {
  cause: SuspendCause | 'timeout' | 'cancelled' | 'refused';
  reason: string;
  /** No try before this time can succeed. */
  notBefore?: number;
  /** The model answered before this outage, in a conversation that goes on from there, so the outage is a new one. */
  goodCall?: true;
  /** The base URL of the provider that failed. */
  provider?: string;
}

export interface Suspension {
  cause: SuspendCause;
  reason: string;
  /** Null: as soon as a process is free to run it. */
  until: string | null;
  /** Of an outage: which try this was, since the last good call. */
  try?: number;
}

/** What follows from a Stop. A `wait` holds this job alone, and a `pause` every job of the home. */
export type Setback =
  ({ kind: 'wait' | 'pause' } & Suspension) | { kind: 'give_up'; cause: Stop['cause']; reason: string };

export type SuspensionCounts = Partial<Record<SuspendCause | 'outage_tries', number>>;

/** How far the current step of a job has come. */
export interface RunState {
  /** A run began and has not ended. With no lease on the job, its process has died. */
  running: boolean;
  suspension: Suspension | null;
  /** Since the job last finished a step. */
  suspensions: SuspensionCounts;
}

/** For a job that is journalled as running, and whose process has died. The next process to take it up journals that. */
export const INTERRUPTED_REASON = 'Relay was interrupted. The work goes on when it runs again.';

export const NOT_STARTED: RunState = { running: false, suspension: null, suspensions: {} };

interface Rule {
  kind: 'wait' | 'pause';
  backoff?: true;
  /** How often one step may be suspended for this cause. With none, the owner is asked meanwhile, or is the cause. */
  cap?: 'interruptions' | 'infraRetries' | number;
}

const MAX_WAITS = 100;
/** Of the tries in all of one step's outages. `limits.outage` bounds each one. */
const MAX_OUTAGE_TRIES = 5000;
const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 10 * 60_000;

const RULES: Record<Stop['cause'], Rule | 'give_up'> = {
  interrupted: { kind: 'wait', cap: 'interruptions' },
  steered: { kind: 'wait' },
  shutdown: { kind: 'wait' },
  paused: { kind: 'wait' },
  infra: { kind: 'wait', backoff: true, cap: 'infraRetries' },
  launch: { kind: 'wait', backoff: true },
  rate_limit: { kind: 'wait', backoff: true, cap: MAX_WAITS },
  outage: { kind: 'wait', backoff: true, cap: MAX_OUTAGE_TRIES },
  daily_cap: { kind: 'wait', cap: MAX_WAITS },
  bad_key: { kind: 'pause', cap: MAX_WAITS },
  no_credit: { kind: 'pause', cap: MAX_WAITS },
  bad_agent: { kind: 'pause', cap: MAX_WAITS },
  unfit: { kind: 'pause', cap: MAX_WAITS },
  timeout: 'give_up',
  cancelled: 'give_up',
  refused: 'give_up',
};

const LIMIT_KEYS = { interruptions: 'limits.interruptions', infraRetries: 'limits.infra_retries' };

/** The one rule for every kind of job. */
export function classify(
  stop: Stop,
  earlier: SuspensionCounts,
  limits: Pick<Limits, 'interruptions' | 'infraRetries' | 'outageMs'>,
  now: number,
): Setback {
  const rule = RULES[stop.cause];
  if (rule === 'give_up') return { kind: 'give_up', cause: stop.cause, reason: stop.reason };
  const cause = stop.cause as SuspendCause;
  const times = earlier[cause] ?? 0;
  const { kind, backoff, cap = Infinity } = rule;
  if (times >= (typeof cap === 'number' ? cap : limits[cap])) {
    const limit = typeof cap === 'number' ? '' : ` (${LIMIT_KEYS[cap]})`;
    const reason = `${stop.reason} That is no fault of the work, and happened ${counted(times + 1, 'time')}${limit}.`;
    return { kind: 'give_up', cause, reason };
  }
  const isOutage = cause === 'outage';
  const tries = isOutage ? (stop.goodCall ? 0 : (earlier.outage_tries ?? 0)) : times;
  const waitedMs = Array.from({ length: tries }, (_, index) => backoffMs(index)).reduce((sum, one) => sum + one, 0);
  if (isOutage && waitedMs >= limits.outageMs) {
    const reason = `${stop.reason} That is no fault of the work, and has lasted past limits.outage.`;
    return { kind: 'give_up', cause, reason };
  }
  const due = Math.max(stop.notBefore ?? 0, backoff ? now + backoffMs(tries) : 0);
  const until = due > now ? new Date(due).toISOString() : null;
  return { kind, cause, reason: stop.reason, until, ...(isOutage && { try: tries + 1 }) };
}

/** A wait or a pause, as the journal keeps it. */
export function suspensionOf({ cause, until, try: tries }: Suspension, reason: string): Suspension {
  return { cause, reason, until, ...(tries && { try: tries }) };
}

/** 1 s, 3 s, 9 s and so on, up to ten minutes. */
export function backoffMs(earlierTries: number): number {
  return Math.min(FIRST_BACKOFF_MS * 3 ** earlierTries, LONGEST_BACKOFF_MS);
}

export function afterStart(state: RunState): RunState {
  return { ...state, running: true, suspension: null };
}

export function afterSuspension({ suspensions }: Pick<RunState, 'suspensions'>, suspension: Suspension): RunState {
  const { cause, reason, until, try: tries } = suspension;
  return {
    running: false,
    suspension: { cause, reason, until },
    suspensions: { ...suspensions, [cause]: (suspensions[cause] ?? 0) + 1, ...(tries && { outage_tries: tries }) },
  };
}

export function describeSuspension({ reason, until }: Suspension): string {
  return until ? `${reason} Relay tries again at ${until}.` : reason;
}
