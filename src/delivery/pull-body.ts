import { describeExceptions } from '../model/exceptions.js';
import { inert } from '../model/forge-text.js';
import type { Grade, Launch, Result, Review, Round, Spec, TestChanges } from '../model/formats.js';
import { proofSentences } from '../model/proof-text.js';
import { describeReproduction } from '../model/spec-text.js';
import { oneLine } from '../model/text.js';
import { describeUsage, totalUsage } from '../model/usage.js';

/** GitHub takes 65,536 characters. */
const MAX_ACCOUNT = 55_000;
const MAX_PATHS = 30;

const TEST_CHANGES: Record<keyof TestChanges, string> = {
  restored: 'Restored for grading',
  added: 'Added',
  changed: 'Changed',
  removed: 'Removed',
  inline: 'Inline tests edited',
};

/** Words that are not Relay's, as a code span: no Markdown, HTML, link, mention or closing keyword acts in it. */
export function quoted(text: string, maxLength = 600): string {
  const line = inert(oneLine(text, maxLength));
  const ticks = '`'.repeat((line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0) + 1);
  return `${ticks} ${line} ${ticks}`;
}

export function specTitle(spec: Spec): string {
  return inert(oneLine(`relay/${spec.id}: ${spec.goal}`, 150));
}

/** Of the spec it reads only the goal and the criteria, and of the grade only what agents may see. */
export function specBody(passed: { spec: Spec; launch: Launch; result: Result }, checkpoint: string): string {
  const { spec, launch, result } = passed;
  const { grade, review } = result.rounds.at(-1) as { grade: Grade; review?: Review };
  const { kind, grant, signer, risk } = result.delivered_under ?? launch.authority;
  const criteria = spec.done.map((criterion, index) => {
    const judged = review?.answer?.criteria.find((entry) => entry.index === index);
    return `${index + 1}. ${quoted(criterion)}\n   - ${judged ? `Reviewer: ${quoted(judged.evidence)}` : 'Not reviewed.'}`;
  });
  const changes = (Object.keys(TEST_CHANGES) as (keyof TestChanges)[]).map(
    (change) => `- ${TEST_CHANGES[change]}: ${paths(grade.test_changes[change])}`,
  );
  const account = [
    ...(grade.proof
      ? [
          [
            '## Proof',
            ...proofSentences(grade.proof, { isOwner: false, quote: quoted, most: 10 }).map((line) => `- ${line}`),
          ],
        ]
      : []),
    ['## Goal', quoted(spec.goal, 2000)],
    ['## Tests', `Relay graded ${result.candidate} on ${result.base}: ${quoted(grade.feedback, 2000)}`, '', ...changes],
    ['## Criteria', ...criteria],
    ['## Review', ...reviewLines(review), ...result.rounds.flatMap(reproductionLines)],
  ];
  const record = [
    '## Record',
    `- Ran under ${kind === 'grant' ? `the grant ${quoted(grant ?? '')}` : 'an approval'}, signed by ${quoted(signer)}, at ${risk} risk.`,
    ...(grade.accepted
      ? [`- The owner signed an exception for ${quoted(describeExceptions(grade.accepted), 2000)}.`]
      : []),
    ...(result.isolation === 'none' ? ["- This work was built outside Relay's sandboxes, and submitted."] : []),
    `- Cost of this attempt: ${describeUsage(totalUsage(Object.values(result.cost)))}.`,
    `- Journal checkpoint: \`${checkpoint}\``,
    `- To verify: \`relay verify ${spec.id}/${result.attempt}\``,
  ];
  return `${capped(account.map((lines) => lines.join('\n')).join('\n\n'))}\n\n${record.join('\n')}`;
}

export function reviewLines(review: Review | undefined): string[] {
  if (!review?.answer) return ['Nothing was reviewed: relay.yaml says `reviewer: none`.'];
  const { verdict, basis, checked, limitations = [] } = review.answer;
  const { agent, model } = review.runs.at(-1) ?? {};
  return [
    `Verdict: ${verdict}, from ${quoted(model ?? agent ?? '')}, which ${basis} the code.`,
    '',
    ...checked.map((item) => `- Checked: ${quoted(item)}`),
    ...limitations.map((item) => `- Not checked: ${quoted(item)}`),
    ...review.open.map(({ severity, claim }) => `- Open (${severity}): ${quoted(claim)}`),
    ...review.waived.map((id) => `- Waived by the owner: ${quoted(id)}`),
  ];
}

function reproductionLines({ round, review }: Round): string[] {
  return (review?.reproductions ?? []).map(
    (one) =>
      `- In round ${round}, Relay ran the command of ${quoted(one.finding)}, which ${describeReproduction(one)}: ${quoted(one.command)}`,
  );
}

/** Cut at a line's end, so that no code span is left open. */
export function capped(text: string): string {
  if (text.length <= MAX_ACCOUNT) return text;
  return `${text.slice(0, text.lastIndexOf('\n', MAX_ACCOUNT))}\n\nThe rest is in the evidence.`;
}

function paths(list: string[]): string {
  const shown = list.slice(0, MAX_PATHS).map((path) => quoted(path, 200));
  return (
    (list.length > MAX_PATHS ? `${shown.join(', ')} and ${list.length - MAX_PATHS} more` : shown.join(', ')) || 'none'
  );
}
