import { quoted, reviewLines } from '../delivery/pull-body.js';
import type { Config } from '../model/config.js';
import { feedbackIn } from '../model/facts.js';
import type { Examination } from '../model/formats.js';
import { paragraphs } from '../model/spec-text.js';
import { counted, fenced } from '../model/text.js';
import type { Landing } from './context.js';
import type { Sealed } from './records.js';
import type { Train } from './stack.js';
import { tipOf } from './stack.js';

export function trainBrief({ integration }: Config, { members }: Train): string {
  const sections = members.map(({ commit, passed: { id, spec, launch, result } }) => {
    const asked = [
      `Goal: ${spec.goal}`,
      ...spec.done.map((line) => `Done when: ${line}`),
      ...launch.answers.map(({ question, answer }) => `The owner was asked: ${question}\nand answered: ${answer}`),
      ...feedbackIn(launch, result.rounds).map(({ text }) => `The owner's feedback: ${text}`),
    ];
    return `### ${id}, commit ${commit}\n\n${fenced(asked.join('\n'))}`;
  });
  return paragraphs(
    '## A merge train',
    `The diff is these changes together, as they would go into ${integration}. Each has passed a review alone, on an ` +
      'earlier base. All their tests pass on this combination. Look hardest at where they meet each other, or code that is newer than they are.',
    ...sections,
    '## Criteria',
    '0. Each change still does what was asked of it, and together they do nothing harmful or unexplained.',
  );
}

export function trainAccount({ store }: Landing, train: Train, checks: Sealed<Examination> | undefined): string[] {
  const members = train.members.map(({ passed: { id, spec, launch } }) => {
    const link = store.spec(id)?.pull_request;
    return `- \`${id}/${launch.attempt}\`: ${quoted(spec.goal)}${link ? ` ${link}` : ''}`;
  });
  return [
    `Merges ${counted(members.length, 'spec')} together, as ${tipOf(train)}.`,
    members.join('\n'),
    ...(checks ? ['## Review', reviewLines(checks.details.review).join('\n')] : []),
  ];
}
