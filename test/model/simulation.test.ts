import { expect, test } from 'vitest';
import { Refusal } from '../../src/model/errors.js';
import { MAX_REBUILDS, MAX_REVISIONS, transition } from '../../src/model/spec-state.js';

const HISTORIES = 10_000;
const MAX_ATTEMPTS = 3;
const FAILURES = ['tests_failed', 'scope', 'no_change', 'drift', 'review_failed', 'timeout', 'stalled', 'worker_error'];
const OTHER_ENDS = ['blocked', 'over_budget', 'interrupted', 'infra_error', 'cancelled'];
const OWNER_ACTS = ['retried', 'answered', 'waived', 'reseeded', 'sighted'];

function generator(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  return (...choices) => choices[Math.floor(next() * choices.length)];
}

/** Mostly what a daemon would do next; otherwise anything at all, in or out of place. */
function nextEvent(pick, record) {
  const attempt = record?.open?.attempt ?? (record?.attempts ?? 0) + 1;
  const sight = (status, sha256) => ({
    type: 'sighted',
    status,
    file: 's.yaml',
    sha256,
    reason: status === 'admitted' ? null : 'why',
    goal: 'g',
    depends_on: [],
  });
  const start = {
    type: 'attempt_started',
    attempt,
    sha256: pick(record?.inbox.sha256, record?.inbox.sha256, 'A'),
    launch_sha256: '',
  };
  const finish = (ending) => ({
    type: 'attempt_finished',
    attempt,
    max_attempts: MAX_ATTEMPTS,
    reason: 'r',
    ...ending,
  });
  const pass = finish({ outcome: 'passed', passed: { base: 'b', commit: `c${attempt}`, branch: 'relay/s' } });
  const resume = { type: 'resumed', attempt };
  const working = [
    { type: 'step_started', attempt, step: 'work-1' },
    { type: 'delivering', attempt, commit: `c${attempt}` },
    {
      type: 'suspended',
      attempt,
      cause: pick('interrupted', 'shutdown', 'infra', 'rate_limit', 'outage', 'bad_key', 'unfit'),
      reason: 'r',
      until: null,
    },
    finish({ outcome: pick(...FAILURES), signature: pick('x', 'y', undefined) }),
    finish({ outcome: pick(...FAILURES) }),
    finish({ outcome: pick(...OTHER_ENDS), question: pick('q', undefined), unauthorized: undefined }),
    finish({ outcome: 'unproven', acceptable: { attempt, exceptions: [], feedback: 'f' } }),
    pass,
  ];
  if (pick(true, true, false)) {
    if (!record) return sight('admitted', 'A');
    if (record.state === 'queued') return record.open ? resume : start;
    if (record.open) return pick(...working);
  }
  return pick(
    ...working,
    start,
    resume,
    sight('admitted', pick('A', 'B', 'C')),
    sight(pick('unapproved', 'invalid'), pick('A', 'B')),
    sight('removed', null),
    { type: 'held', by: 'dependencies', reason: pick('waits', null, null) },
    { type: pick('cancel_requested', 'dismissed') },
    { type: 'launch_delayed', delay: { cause: 'launch', reason: 'r', until: null } },
    { type: 'attempt_lost', attempt, reason: 'r' },
    { type: 'unmerged', reason: 'r', again: pick(true, false) },
    { type: 'retried' },
    { type: 'accepted', attempt: attempt - 1 },
    { type: 'answered', answer: 'a' },
    { type: 'reseeded', reason: 'r', seed: { kind: pick('submitted', 'rebuild', 'feedback'), base: 'b', commit: 'c' } },
    { type: 'escalated', reason: 'r' },
    { type: 'merged', commit: 'm' },
  );
}

/** Each invariant is stated from the events alone, not from the record's own counters. */
function violation(before, event, after, tally) {
  if (event.type === 'attempt_started') {
    if (tally.open) return 'two attempts were open';
    if (event.attempt !== tally.started + 1) return 'an attempt was skipped or doubled';
    if (tally.sighting.status !== 'admitted' || tally.sighting.sha256 !== event.sha256)
      return 'an unapproved text was launched';
    if (tally.held) return 'a held spec was launched';
    if (tally.cancelled) return 'a cancelled spec was launched';
    if (tally.failures >= MAX_ATTEMPTS) return 'the budget was overrun';
  }
  if (event.type === 'accepted' && (!tally.offered || tally.cancelled)) return 'what was not on offer was accepted';
  if (event.type === 'delivering' && tally.cancelled && before.open.cancelling) return 'cancelled work was delivered';
  if (before?.state === 'merged' && after.state !== 'merged' && event.type !== 'unmerged') return 'a merge was undone';
  if (after?.state === 'passed' && !tally.passed.has(after.commit) && event.outcome !== 'passed')
    return 'it passed with no passing attempt';
  if (event.outcome === 'passed' && !tally.delivered.has(event.passed.commit)) return 'it passed undelivered';
  if (event.type === 'suspended' && after.budget.failures.length !== before.budget.failures.length)
    return 'a fault used up an attempt';
  if (after && ['blocked', 'failed', 'unapproved', 'invalid', 'waiting'].includes(after.state) && !after.reason)
    return 'it stopped with no reason';
  if (after && (after.budget.rebuilds > MAX_REBUILDS || after.budget.revisions > MAX_REVISIONS))
    return 'a loop passed its cap';
  if (!after && tally.started > 0) return 'its history was forgotten';
}

function count(tally, event) {
  const { type } = event;
  const edited = type === 'sighted' && event.status === 'admitted' && event.sha256 !== tally.budgetText;
  if (edited) Object.assign(tally, { budgetText: event.sha256 });
  if (edited || (type !== 'sighted' && OWNER_ACTS.includes(type))) tally.cancelled = false;
  if (edited || type === 'retried' || type === 'answered' || event.seed?.kind === 'submitted') tally.failures = 0;
  if (type === 'sighted')
    Object.assign(tally, { sighting: event, held: tally.held && event.sha256 === tally.sighting.sha256 });
  if (['attempt_finished', 'attempt_started', 'accepted', 'retried', 'answered'].includes(type))
    tally.offered = Boolean(event.acceptable);
  if (type === 'held') tally.held = event.reason !== null;
  if (type === 'attempt_lost') tally.open = false;
  if (type === 'merged' || type === 'unmerged') tally.merged = type === 'merged';
  if (type === 'cancel_requested' || (type === 'dismissed' && !tally.merged) || (type === 'unmerged' && !event.again))
    Object.assign(tally, {
      cancelled: !tally.open || tally.openText === tally.budgetText,
      ...(!tally.open && { budgetText: tally.sighting.sha256 }),
    });
  if (type === 'attempt_started') Object.assign(tally, { open: true, started: event.attempt, openText: event.sha256 });
  if (type === 'delivering') tally.delivered.add(event.commit);
  if (type === 'attempt_finished') {
    tally.open = false;
    if (event.passed) tally.passed.add(event.passed.commit);
    if (FAILURES.includes(event.outcome) && tally.openText === tally.budgetText) tally.failures += 1;
  }
}

test(`${HISTORIES} random histories of faults, cancels and edits keep every invariant`, () => {
  const reached = new Set();
  for (let seed = 1; seed <= HISTORIES; seed += 1) {
    const pick = generator(Math.imul(seed, 2654435761));
    const tally = { sighting: {}, started: 0, failures: 0, passed: new Set(), delivered: new Set() };
    const history = [];
    let record;
    for (let step = 0; step < 40; step += 1) {
      const event = nextEvent(pick, record);
      let after;
      try {
        after = transition('s', record, event, '2026-01-01T00:00:00.000Z');
      } catch (error) {
        if (error instanceof Refusal) continue;
        throw error;
      }
      history.push(
        [event.type, event.status, event.sha256, event.outcome, event.seed?.kind, '=>', after?.state]
          .filter(Boolean)
          .join(' '),
      );
      const broken = violation(record, event, after, tally);
      if (broken) throw new Error(`Seed ${seed}: ${broken}\n${history.join('\n')}`);
      count(tally, event);
      if (!after) Object.assign(tally, { cancelled: false, held: false, budgetText: undefined });
      reached.add(after?.state).add(tally.failures === MAX_ATTEMPTS ? 'out of attempts' : 'queued');
      record = after;
    }
  }
  const states = [
    'invalid',
    'unapproved',
    'waiting',
    'queued',
    'running',
    'blocked',
    'failed',
    'cancelled',
    'passed',
    'merged',
  ];
  expect([...reached]).toEqual(expect.arrayContaining([...states, 'out of attempts']));
});
