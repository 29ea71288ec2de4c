import { exemptionOf } from '../grading/proof/exemption.js';
import { describeExceptions } from '../model/exceptions.js';
import type { Exception, Finding, OwnerAnswer, OwnerFeedback, Policy, Reproduction, Spec } from '../model/formats.js';
import {
  answersSection,
  feedbackSection,
  findingsBlock,
  paragraphs,
  reproductionsSection,
  specSection,
} from '../model/spec-text.js';
import { fenced } from '../model/text.js';

export interface Assignment {
  spec: Spec;
  policy: Policy;
  answers: OwnerAnswer[];
  ownerFeedback?: OwnerFeedback[];
  /** The worker is resumed, and may not have seen that feedback yet. */
  news?: boolean;
  /** Why the last attempt failed, without hidden results. */
  lastFailure?: string;
  /** What must be mended in the work that is already in the tree. */
  feedback?: string;
  /** What the owner has accepted of that work. */
  accepted?: Exception[];
  findings: Finding[];
  reproductions?: Reproduction[];
}

const PROOF =
  "- Your change needs proof: a test or check that fails without it and passes with it. Unless one of the owner's does that, write one. Relay runs your tests and their helpers on the code as it was. A test that is flaky, or never calls the changed code, does not count.";
const CONTROL =
  '- The tests must still be able to fail. Relay spoils some of their assertions, and refuses a change under which those pass.';

export function workerPrompt(assignment: Assignment): string {
  const { spec, policy, answers, lastFailure, feedback, accepted = [], findings, reproductions } = assignment;
  const told = feedbackSection(assignment.ownerFeedback ?? []);
  return `${paragraphs(
    assignment.news && told,
    '# Make one change',
    'You are in your own git worktree. Leave your change in it; you need not commit.',
    specSection(spec),
    answersSection(answers),
    !assignment.news && told,
    rules(policy, spec),
    lastFailure &&
      `## An earlier attempt failed\n\nIts work is gone. This is what went wrong:\n\n${fenced(lastFailure)}`,
    feedback &&
      `## The tree already holds work on this spec\n\nGo on from it. It cannot be merged as it is:\n\n${fenced(feedback)}`,
    accepted.length > 0 &&
      `## An exception to the rules\n\nThe owner has accepted this, for the exact content that they saw. If you alter it, they must be asked again:\n\n${fenced(describeExceptions(accepted))}`,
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

function rules(policy: Policy, spec: Spec): string {
  const { tests, locked, suites, build, allow_hosts } = policy;
  const commands = suites.map(({ folder, test }) => (folder ? `(in ${folder}) ${test}` : test));
  return [
    '## Rules\n',
    '- Nothing that you say counts as evidence. Relay takes your tree and runs the tests itself, in a fresh sandbox.',
    `- The installed tests (${JSON.stringify(tests)}) are put back before grading, and each must pass. You may add tests; do not weaken, skip or remove any. There may be tests that you cannot see.`,
    ...(exemptionOf({ spec, policy }) ? [] : [PROOF]),
    ...(policy.control === 'required' ? [CONTROL] : []),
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
