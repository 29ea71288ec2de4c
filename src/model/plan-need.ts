import type { Need } from './need.js';
import { type Plan, planSubject } from './plan.js';
import { listed } from './text.js';

/** What a plan asks of the owner by itself, whatever has become of its slices. */
export function planNeed({ id, phase, waiting, folder, acceptance, terms }: Plan): Need | undefined {
  const need = (code: Need['code'], detail: string, command: string): Need => ({
    subject: planSubject(id),
    code,
    detail,
    commands: [command, `relay program cancel ${id}`],
  });
  const goOn = `relay program continue ${id}`;
  if (waiting?.checkpoint) return need('plan_checkpoint', waiting.reason, goOn);
  if (waiting) {
    // The planner's words may name a hidden test.
    const notice = terms && 'No spec could be drafted. `relay status` says why.';
    return { ...need('plan_blocked', waiting.reason, `${goOn} 'YOUR ANSWER'`), ...(notice && { notice }) };
  }
  if (phase === 'drafted')
    return need(
      'plan_drafted',
      `Its drafts wait for you in ${folder}. Read them, and edit them as you like.`,
      `relay program approve ${id}`,
    );
  if (phase !== 'rejected' || !acceptance) return undefined;
  const notice = 'The result was not accepted.';
  return {
    ...need('plan_rejected', `${notice} ${acceptance.tests} ${listed(acceptance.risks, 3)}`.trim(), goOn),
    notice,
  };
}
