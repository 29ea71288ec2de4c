import { describeDelay } from '../model/delay.js';
import { type Acceptance, delaysOf, type Plan, slicesOf } from '../model/plan.js';
import type { SpecState } from '../model/spec-record.js';
import type { Store } from '../store/store.js';

export interface ProgramSummary {
  id: string;
  goal: string;
  state: Plan['phase'] | 'checkpoint' | 'blocked';
  reason: string | null;
  /** What the owner can run next, where it is their move. */
  command: string | null;
  /** Of the latest plan. */
  sha256: string | null;
  folder: string | null;
  slices: { id: string; state: SpecState | 'draft'; depends_on: string[]; checkpoint: string | null }[];
  acceptance: Acceptance | null;
}

export function summaryOf(store: Store, plan: Plan): ProgramSummary {
  const { id, phase, waiting, proposal, request, sha256, folder, acceptance } = plan;
  const slices = slicesOf(plan.frozen).map(({ spec, checkpoint = null }) => {
    const known = store.spec(spec.id);
    return {
      id: spec.id,
      state: known?.inbox.file ? known.state : ('draft' as const),
      depends_on: spec.depends_on ?? [],
      checkpoint,
    };
  });
  // A single spec is no program: once it is in the inbox, it goes its own way.
  const handedOver = phase === 'drafted' && !plan.frozen?.brief && slices[0]?.state !== 'draft';
  const state = waiting ? (waiting.checkpoint ? 'checkpoint' : 'blocked') : phase;
  const commands: Partial<Record<ProgramSummary['state'], string>> = {
    checkpoint: `relay program continue ${id}`,
    blocked: `relay program continue ${id} 'YOUR ANSWER'`,
    rejected: `relay program continue ${id}`,
    drafted: handedOver ? undefined : `relay program approve ${id}`,
  };
  return {
    id,
    goal: proposal?.goal ?? request,
    state,
    reason: waiting?.reason ?? describeDelay(delaysOf(plan), Date.now()),
    command: commands[state] ?? null,
    sha256,
    folder,
    slices,
    acceptance,
  };
}
