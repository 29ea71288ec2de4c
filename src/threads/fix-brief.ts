import { answersSection, paragraphs, reproductionsSection } from '../model/spec-text.js';
import { fenced } from '../model/text.js';
import { reproductionsOf, type Thread } from '../model/thread.js';
import { isBlocker } from '../review/verdict.js';

/** All that another agent needs to mend what a review found. `again` is the command that checks the result. */
export function fixBrief(thread: Thread, again: string): string {
  const { goal, done, branch, worktree, open, decisions, turns } = thread;
  const unmet = turns.findLast(({ input }) => input.review)?.input.review?.criteria.filter(({ met }) => !met) ?? [];
  const findings = [...open.filter(isBlocker), ...open.filter((finding) => !isBlocker(finding))];
  return paragraphs(
    '# Fix brief',
    `Work in ${worktree}${branch ? `, on the branch ${branch}` : ''}. Paths are from there. Mend every blocker, and the rest where you agree. Change nothing else.`,
    `Goal: ${goal}`,
    `Done when:\n${done.map((line, index) => `${index}. ${line}`).join('\n')}`,
    ...unmet.map(({ index, evidence }) => `Criterion ${index} is not met:\n${fenced(evidence)}`),
    answersSection(decisions),
    ...findings.map(({ severity, id, file, line, claim, observed, reproduce, fix }) => {
      const fields = Object.entries({
        Where: file && `${file}${line ? `:${line}` : ''}`,
        Wrong: claim,
        Observed: observed,
        Reproduce: reproduce,
        Fix: fix,
      });
      const body = fields.flatMap(([label, value]) => (value ? [`${label}: ${value}`] : []));
      return `## ${severity} ${JSON.stringify(id)}\n\n${fenced(body.join('\n'))}`;
    }),
    reproductionsSection(findings, reproductionsOf(thread)),
    `## When you have finished\n\nRun \`${again}\`. A fresh reviewer reassesses each finding first.`,
  );
}
