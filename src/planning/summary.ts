import { type Acceptance, type Plan, planSubject, slicesOf } from '../model/plan.js';
import { planNeed } from '../model/plan-need.js';
import { describeSuspension, INTERRUPTED_REASON } from '../model/setback.js';
import type { SpecState } from '../model/spec-record.js';
import type { Store } from '../store/store.js';

export interface ProgramSummary {
  id: string;
  goal: string;
  state: Plan['phase'] | 'checkpoint' | 'blocked' | 'interrupted' | 'queued';
  /** Whether an agent of the plan itself is at work. */
  running: boolean;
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
    const known = store.status(spec.id);
    return {
      id: spec.id,
      state: known?.file ? known.state : ('draft' as const),
      depends_on: spec.depends_on ?? [],
      checkpoint,
    };
  });
  const running = store.isHeld(planSubject(id));
  const isInterrupted = plan.run.running && !running && phase !== 'cancelled';
  const unheld = isInterrupted ? 'interrupted' : phase === 'planning' && !running ? 'queued' : phase;
  const state = waiting ? (waiting.checkpoint ? 'checkpoint' : 'blocked') : unheld;
  const { suspension } = plan.run;
  return {
    id,
    goal: proposal?.goal ?? request,
    state,
    running,
    reason: waiting?.reason ?? (isInterrupted ? INTERRUPTED_REASON : suspension && describeSuspension(suspension)),
    command:
      planNeed(plan)?.commands[0] ??
      (store.spec(id)?.state === 'unapproved' && plan.filed ? `relay approve ${id}` : null),
    sha256,
    folder,
    slices,
    acceptance,
  };
}
