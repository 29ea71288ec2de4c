import { capped, quoted, reviewLines } from '../delivery/pull-body.js';
import type { Config } from '../model/config.js';
import type { Examination } from '../model/formats.js';
import { paragraphs } from '../model/spec-text.js';
import { counted, fenced, oneLine } from '../model/text.js';
import type { PromotionContents } from './promotion-contents.js';
import type { Sealed } from './records.js';

export function promotionBrief({ main, integration }: Config, { specs, others }: PromotionContents): string {
  return paragraphs(
    '## A promotion',
    `The diff is all that ${integration} would bring into ${main}. The tests pass on it. Judge it as a whole.`,
    specs.length > 0
      ? `It carries these specs:\n${fenced(specs.map(({ id, goal }) => `${id}: ${oneLine(goal, 500)}`).join('\n'))}`
      : '',
    others.length > 0 ? `No spec accounts for these commits, so read them closely:\n${fenced(others.join('\n'))}` : '',
    '## Criteria',
    `0. The changes work together, do nothing harmful or unexplained, and are fit for ${main}.`,
  );
}

export function promotionBody(
  contents: PromotionContents,
  commit: string,
  checkpoint: string,
  checks?: Sealed<Examination>,
): string {
  const account = [
    `Promotes ${commit}, which changes ${counted(contents.paths.length, 'file')}.`,
    '',
    '## Review',
    ...(checks
      ? reviewLines(checks.details.review)
      : ['Relay has not passed this diff. It reviews it once CI is green.']),
    '',
    '## What it carries',
    ...contents.specs.map(({ id, attempt, goal, risk }) => `- \`${id}/${attempt}\` (${risk} risk): ${quoted(goal)}`),
    ...contents.others.map((id) => `- ${id}, which no spec accounts for`),
  ];
  const record = [
    '## Record',
    ...(checks ? [`- Tests and review: \`${checks.path}\``] : []),
    `- Journal checkpoint: \`${checkpoint}\``,
    '- To verify: `relay verify`',
  ];
  return `${capped(account.join('\n'))}\n\n${record.join('\n')}`;
}
