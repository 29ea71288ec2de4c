import type { Thread } from './thread.js';

/** What closing a thread as approved binds together. `plan` and `review` are the hashes of those turns. */
export interface Receipt {
  thread: string;
  base: string;
  commit: string;
  producer: string;
  reviewer: string;
  plan: string | null;
  review: string;
}

/** Undefined unless the latest work has a pass from someone who did not make it. */
export function receiptOf({ name, work, pass, turns }: Thread): Receipt | undefined {
  if (!work || !pass || pass.by === work.by || pass.work?.commit !== work.commit) return undefined;
  const plan = turns.findLast(({ input }) => input.kind === 'plan')?.hash ?? null;
  return {
    thread: name,
    base: work.base,
    commit: work.commit,
    producer: work.by,
    reviewer: pass.by,
    plan,
    review: pass.hash,
  };
}
