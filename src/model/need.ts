import { shellQuote } from './text.js';

/** The event under which each kind of need is told to the owner. Null: they know, or are told another way. */
export const NOTICE_EVENTS = {
  invalid: null,
  unapproved: null,
  approval_expired: 'blocked',
  question: 'blocked',
  blocked: 'blocked',
  awaits_acceptance: 'blocked',
  failed: 'failed',
  dependency: 'blocked',
  awaits_merge: null,
  awaits_provider: 'paused',
  cannot_launch: 'blocked',
  cannot_merge: 'blocked',
  cannot_record: 'blocked',
  plan_drafted: 'question',
  plan_checkpoint: 'question',
  plan_blocked: 'blocked',
  plan_rejected: 'failed',
  thread_question: 'question',
  thread_escalated: 'blocked',
  thread_passed: 'passed',
  history_rewritten: 'blocked',
  cannot_land: 'blocked',
  fast_forward: 'passed',
  grant_expired: 'blocked',
  cannot_take_issues: 'blocked',
  policy_unsigned: 'question',
  bad_key: 'paused',
  no_credit: 'paused',
  bad_agent: 'paused',
  bad_config: 'paused',
  unfit: 'paused',
  paused: null,
  quarantined: null,
  no_daemon: null,
} as const;

export type NeedCode = keyof typeof NOTICE_EVENTS;

/** Something that goes no further until the owner acts. */
export interface Need {
  /** `spec:ID`, `plan:ID`, `thread:NAME`, `grant:NAME`, `promotion`, `branches`, `intake`, `policy` or `daemon`. */
  subject: string;
  code: NeedCode;
  detail: string;
  /** Any one of these ends the need. There are none where the fix is no command, as for a full disk. */
  commands: string[];
  /** Stands in for `detail` in a notice, where that may name a hidden test. */
  notice?: string;
}

export type NeedBody = Omit<Need, 'subject'>;

/** The need with commands that work from any folder. */
export function inHome(need: Need, home: string): Need {
  return { ...need, commands: need.commands.map((command) => commandIn(home, command)) };
}

export function commandIn(home: string, command: string): string {
  if (!command.startsWith('relay ')) return command;
  const place = `RELAY_HOME=${shellQuote(home)}`;
  return command.includes(' && ') ? `(export ${place}; ${command})` : `${place} ${command}`;
}

/** A subject as a person says it: `fix-slugs`, `plan add-export`. */
export function titleOf({ subject }: Pick<Need, 'subject'>): string {
  return subject.replace(/^spec:/, '').replace(':', ' ');
}

/** What stands above a need in a list. */
export function headingOf(need: Need): string {
  if (need.subject === 'daemon') return need.code === 'no_daemon' ? 'Stopped' : 'Paused';
  return need.subject.startsWith('spec:') ? titleOf(need) : titleOf(need).replace(/^./, (first) => first.toUpperCase());
}
