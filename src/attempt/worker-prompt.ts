import type { Finding, OwnerAnswer, Policy, Reproduction, Spec } from '../model/formats.js';
import { answersSection, findingsBlock, paragraphs, reproductionsSection, specSection } from '../model/spec-text.js';
import { fenced } from '../model/text.js';

export interface Assignment {
  spec: Spec;
  policy: Policy;
  answers: OwnerAnswer[];
  /** Why the last attempt failed, without hidden results. */
  lastFailure?: string;
  /** What must be mended in the work that is already in the tree. */
  feedback?: string;
  findings: Finding[];
  reproductions?: Reproduction[];
}

export function workerPrompt(assignment: Assignment): string {
  const { spec, policy, answers, lastFailure, feedback, findings, reproductions } = assignment;
  return `${paragraphs(
    '# Make one change',
    'You are in your own git worktree. Leave your change in it; you need not commit.',
    specSection(spec),
    answersSection(answers),
    rules(policy),
    lastFailure &&
      `## An earlier attempt failed\n\nIts work is gone. This is what went wrong:\n\n${fenced(lastFailure)}`,
    feedback && `## The tree already holds work on this spec\n\nIt cannot be merged as it is:\n\n${fenced(feedback)}`,
    findings.length > 0 &&
      `## A reviewer asks for a revision\n\nThe tree holds the work that was reviewed. Address each finding, or decline it with a reason.\n\n${findingsBlock(findings)}`,
    reproductionsSection(findings, reproductions),
    '## Your answer',
    `When you have finished, write JSON to the file named by $RELAY_OUTPUT:\n\n${fenced(doneShape(findings))}`,
    findings.length > 0 && 'Every finding needs a disposition. Relay checks each claim against the code.',
    'If the spec is wrong, or cannot be met honestly within the rules, do not work around it. Stop and ask: that is a good ' +
      `outcome, and the owner will reply. Add "replan": true if the plan that this spec belongs to is at fault.\n\n${fenced('{ "status": "blocked", "question": "..." }')}`,
  )}\n`;
}

function rules({ tests, locked, suites, build, allow_hosts }: Policy): string {
  const commands = suites.map(({ folder, test }) => (folder ? `(in ${folder}) ${test}` : test));
  return [
    '## Rules\n',
    '- Nothing that you say counts as evidence. Relay takes your tree and runs the tests itself, in a fresh sandbox.',
    `- The installed tests (${JSON.stringify(tests)}) are put back before grading, and each must pass. You may add tests; do not weaken, skip or remove any. There may be tests that you cannot see.`,
    `- Do not add, change or delete: ${JSON.stringify(locked)}.`,
    '- Ignored files, installed dependencies and running processes stay behind. Add no secrets.',
    `- Hosts that you can reach: ${allow_hosts.join(', ') || 'none'}. The tests reach none.`,
    `- The tests are run as follows, where $RELAY_REPORT is a file for the report:\n\n${fenced([build, ...commands].filter(Boolean).join('\n'), 'sh')}`,
  ].join('\n');
}

function doneShape(findings: Finding[]): string {
  const dispositions = findings.map(({ id }) => ({
    finding: id,
    action: 'implemented | modified | declined',
    note: '...',
  }));
  return JSON.stringify({ status: 'done', summary: '...', ...(findings.length > 0 && { dispositions }) });
}
