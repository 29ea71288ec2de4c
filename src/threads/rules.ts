import { InputError, Refusal } from '../model/errors.js';
import type { Finding, TurnInput, TurnKind } from '../model/formats.js';
import { describeFinding } from '../model/spec-text.js';
import { counted, listed } from '../model/text.js';
import { isWork, OWNER, type Seat, seatOf, type Thread, type ThreadEvent } from '../model/thread.js';
import { contestedBlockers, dispositionProblem } from '../review/dispositions.js';
import { checkAnswer } from '../review/verdict.js';

export const MAX_TURNS = 500;

const KINDS: Record<Seat | 'owner', TurnKind[]> = {
  producer: ['plan', 'fix', 'note', 'question', 'correction'],
  reviewer: ['review', 'note', 'question', 'correction'],
  owner: ['decision'],
};

/** A field on another kind of turn would be shown and yet have no effect. */
const FIELDS: Record<TurnKind, (keyof TurnInput)[]> = {
  plan: ['dispositions', 'verified', 'next'],
  fix: ['dispositions', 'verified', 'next'],
  review: ['review'],
  note: ['hand_back'],
  question: [],
  decision: ['closes', 'swap'],
  correction: ['corrects'],
};

/** The lock: the seat in which `by` may take this kind of turn now. */
export function seatToAct(thread: Thread, by: string, input: TurnInput): Seat | 'owner' {
  const { name, state, next, seats } = thread;
  const seat = by === OWNER ? OWNER : seatOf(thread, by);
  if (!seat)
    throw new Refusal(`${by} has no seat in ${name}.`, { fix: `Take one: relay thread join ${name} --as ${by}` });
  if (state === 'abandoned' || (state === 'approved' && !isWork(input)) || thread.turns.length >= MAX_TURNS) {
    throw new Refusal(`${name} takes no more turns.`, { fix: 'Start another with `relay thread new`.' });
  }
  const wait = { fix: `Wait for your turn: relay thread wait ${name} --as ${by}` };
  if (seat !== OWNER && (state === 'paused' || state === 'escalated'))
    throw new Refusal(`${name} waits for the owner. ${thread.reason}`, wait);
  if (seat !== OWNER && seat !== next)
    throw new Refusal(`It is not your turn: it is the ${next}'s${seats[next] ? `, ${seats[next].name}` : ''}.`, wait);
  if (!KINDS[seat].includes(input.kind))
    throw new Refusal(`The ${seat} takes no ${input.kind} turn, only: ${KINDS[seat].join(', ')}.`);
  return seat;
}

/** `changed`: whether the artifact differs from what was last handed over, by Relay's own comparison. */
export function checkContent(thread: Thread, by: string, input: TurnInput, changed: boolean): void {
  const problems = contentProblems(thread, by, input, changed);
  if (problems.length === 0) return;
  throw new InputError(`This ${input.kind} turn is refused: ${problems.join('; ')}.`, {
    fix: `\`relay thread show ${thread.name}\` has the form to fill in.`,
  });
}

/** What the reviewer must reassess: the findings still open, and any pasted claims. */
export function toReassess({ open, work }: Thread): Finding[] {
  return [...open, ...(work?.claims ?? []).filter(({ id }) => !open.some((finding) => finding.id === id))];
}

/** Whether the turn just taken leaves the thread to the owner. */
export function waitAfter(thread: Thread): Extract<ThreadEvent, { type: 'thread_waiting' }> | undefined {
  const { input, by } = thread.turns.at(-1) ?? {};
  const waiting = (state: 'paused' | 'escalated', reason: string): ReturnType<typeof waitAfter> => ({
    type: 'thread_waiting',
    state,
    reason,
  });
  const found = (findings: Finding[]): string => listed(findings.map(describeFinding), 3);
  if (input?.kind === 'question') return waiting('paused', `${by} asks: ${input.text}`);
  if (!input?.review) return undefined;
  const { verdict, limitations = [] } = input.review;
  if (verdict === 'blocked') return waiting('paused', `The reviewer needs the owner: ${limitations.join(' ')}`);
  if (verdict === 'pass')
    return thread.solo && thread.open.length > 0
      ? waiting('paused', `A pass, with concerns: ${found(thread.open)}`)
      : undefined;
  const contested = contestedBlockers(thread.open, thread.revisions);
  if (contested.length > 0) return waiting('escalated', `The producer has twice declined ${found(contested)}`);
  if (thread.rounds < thread.max_rounds) return undefined;
  return waiting(
    'escalated',
    `After ${counted(thread.rounds, 'round')} the reviewer still finds ${found(thread.open)}`,
  );
}

function contentProblems(thread: Thread, by: string, input: TurnInput, changed: boolean): string[] {
  const { kind, text, ...rest } = input;
  const problems = Object.keys(rest)
    .filter((field) => !FIELDS[kind].includes(field as keyof TurnInput))
    .map((field) => `${field} does not belong in it`);
  if (kind !== 'review' && !text?.trim()) problems.push('it has no text');
  if (isWork(input)) problems.push(...workProblems(thread, input, changed));
  if (kind === 'review') problems.push(...reviewProblems(thread, input));
  if (kind === 'correction' && thread.turns[(input.corrects ?? 0) - 1]?.by !== by)
    problems.push('`corrects` must be the number of one of your own turns');
  for (const id of input.closes ?? []) {
    if (!thread.open.some((finding) => finding.id === id)) problems.push(`${id} is not an open finding`);
  }
  return problems;
}

function workProblems(
  { open }: Thread,
  { dispositions = [], verified = {}, next }: TurnInput,
  changed: boolean,
): string[] {
  const undisposed = dispositionProblem(open, dispositions, changed);
  return [
    undisposed && `it ${undisposed}`,
    Object.values(verified).flat().length === 0 && '`verified` must say what was run, skipped or impossible',
    !next && '`next` must give the next task and its acceptance',
  ].filter((problem) => typeof problem === 'string');
}

function reviewProblems(thread: Thread, { review }: TurnInput): string[] {
  if (!review) return ['it has no `review`'];
  const checked = checkAnswer(JSON.stringify(review), { criteria: thread.done.length, earlier: toReassess(thread) });
  return checked.ok ? [] : checked.problems;
}
