import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { dependencyWait } from '../model/dependencies.js';
import { specSubject } from '../model/journal.js';
import type { Need, NeedBody } from '../model/need.js';
import type { SpecRecord } from '../model/spec-record.js';
import { shellQuote } from '../model/text.js';

export interface SpecView {
  home: Home;
  lookup(id: string): SpecRecord | undefined;
  /** A daemon is running, with a grant that may let it merge. */
  merging: boolean;
}

export function specNeed(view: SpecView, record: SpecRecord): Need | undefined {
  const wanted = wantedBy(view, record);
  return wanted && { subject: specSubject(record.id), ...wanted };
}

/**
 * What the owner must do about specs that something else waits for, where those have no need of their own: passed and
 * cancelled specs are finished, until something depends on them.
 */
export function awaitedNeed(view: SpecView, ids: string[], giveUp: string): NeedBody | undefined {
  const gone = ids.find((id) => !view.lookup(id));
  if (gone)
    return {
      code: 'dependency',
      detail: `It waits for ${gone}, which is gone from the inbox. Put it back.`,
      commands: [giveUp],
    };
  const awaited = ids.flatMap((id) => view.lookup(id) ?? []);
  const cancelled = awaited.find(({ state }) => state === 'cancelled');
  if (cancelled) {
    const { id, inbox } = cancelled;
    const retry = inbox.status === 'removed' ? [] : [`relay retry ${id}`];
    return { code: 'dependency', detail: `It waits for ${id}, which is cancelled.`, commands: [...retry, giveUp] };
  }
  const passed = awaited.find((record) => isLeftToOwner(view, record));
  return (
    passed && {
      code: 'awaits_merge',
      detail: `It waits for ${passed.id}, which has passed, to be merged.`,
      commands: [`relay merge ${passed.id}`, giveUp],
    }
  );
}

/** Passed work that nothing keeps from being merged, and that no daemon will merge. */
function isLeftToOwner({ merging }: SpecView, { state, merge }: SpecRecord): boolean {
  return state === 'passed' && merge?.status !== 'stuck' && (!merging || merge?.status === 'ungranted');
}

function wantedBy(view: SpecView, record: SpecRecord): NeedBody | undefined {
  const { id, state, inbox, verdict, holds, merge } = record;
  const detail = record.reason ?? '';
  const dismiss = `relay dismiss ${shellQuote(id)}`;
  switch (state) {
    case 'invalid':
      return { code: 'invalid', detail, commands: [dismiss] };
    case 'unapproved': {
      const commands = [`relay approve ${shellQuote(join(view.home.inbox, inbox.file))}`, dismiss];
      return { code: inbox.expired ? 'approval_expired' : 'unapproved', detail, commands };
    }
    case 'blocked':
    case 'failed': {
      const code = record.question ? 'question' : record.acceptable ? 'awaits_acceptance' : state;
      const notice = verdict?.notice ?? undefined;
      return {
        code,
        detail: verdict?.detail ?? detail,
        notice,
        commands: [...new Set([...(verdict?.commands ?? []), ...waysOn(record), dismiss])],
      };
    }
    case 'passed':
      if (merge?.status === 'stuck') return { code: 'cannot_merge', detail, commands: merge.commands ?? [dismiss] };
      if (!record.remerge || !isLeftToOwner(view, record)) return undefined;
      return {
        code: 'awaits_merge',
        detail: `It was merged before \`relay rebuild\`, and is not merged again yet. ${detail}`.trim(),
        commands: [`relay merge ${id}`, dismiss],
      };
    case 'waiting': {
      const wait = holds.dependencies === undefined ? undefined : dependencyWait(id, view.lookup);
      if (wait?.broken) return { code: 'dependency', detail: wait.reason, commands: [dismiss] };
      // A plan speaks for its own slices.
      if (wait) return holds.plan ? undefined : awaitedNeed(view, wait.awaited, dismiss);
      if (!holds.launch) return undefined;
      return {
        code: 'cannot_launch',
        detail: `${holds.launch} Relay tries again within ten minutes.`,
        commands: ['relay resume'],
      };
    }
    default:
      return undefined;
  }
}

function waysOn({ id, state, question, contested, acceptable, inbox }: SpecRecord): string[] {
  if (question) {
    const waivers = contested.map((finding) => `relay waive ${id} --reason 'WHY' -- ${shellQuote(finding.id)}`);
    return [`relay answer ${id} 'YOUR ANSWER'`, ...(waivers.length > 0 ? [waivers.join(' && ')] : [])];
  }
  if (inbox.status === 'removed') return [];
  const [retry, revise] = [`relay retry ${id}`, `relay revise ${id} 'WHAT TO CHANGE'`];
  if (acceptable) return [`relay accept ${id}`, retry, revise];
  return state === 'failed' ? [retry, revise] : [retry];
}
