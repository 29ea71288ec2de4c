import type { DraftTerms } from '../model/config.js';
import type { Policy } from '../model/formats.js';
import { type BriefReview, openFindingsOf, type Plan, type Proposal } from '../model/plan.js';
import { answersSection, findingsBlock, paragraphs } from '../model/spec-text.js';
import { fenced } from '../model/text.js';
import { correctionRequest } from '../review/prompt.js';
import { BRIEF_FILE, briefText } from './brief.js';

const SPEC_SHAPE = `{ "id": "a-short-slug", "goal": "One sentence.", "done": ["a checkable criterion"], "risk": "low | default | high",
  "scope": ["src/**"], "context": "What the worker needs to know.", "depends_on": ["ids of earlier slices"],
  "proof": "required, or none for a refactoring or a dependency bump, which no test can tell from the base",
  "tests": [{ "path": "test/new.test.js", "content": "..." }], "checks": [{ "run": "a command", "stdout": "its exact output" }] }`;

const BRIEF_SHAPE = `{ "end_state": "What exists at the end that does not now.",
  "non_goals": ["What is deliberately not being done."],
  "decisions": ["What is already decided."],
  "falsifier": "The smallest run that would prove the approach wrong.",
  "slices": [{ "spec": SPEC, "checkpoint": "Optional: what the owner must look at before later slices start." }] }`;

export const CRITERIA: Record<BriefReview, string[]> = {
  brief: [
    'The goal is one line, and the definition of done can be checked.',
    'What exists at the end, and what is not being done, are clear, and agree with each other.',
    'The decisions are sound for this repository.',
    'The falsifying run is small, and would really show the approach to be wrong.',
    'Each slice is one reversible change, in a workable order, with acceptance tests that fail before it and pass after.',
  ],
  coverage: ['Everything that the request asks for is in a slice, or is named as deliberately not being done.'],
};

const FOCUS: Record<BriefReview, string> = {
  brief: 'Judge whether it can be built as written, in this repository.',
  coverage:
    'Look for one thing alone: what the request asks for and the brief drops, narrows or changes. Go through the request clause by clause.',
};

export function plannerPrompt(plan: Plan, { tests, suites }: Policy, merged: string[]): string {
  const { proposal, sentBack, rejected } = plan;
  const open = openFindingsOf(plan);
  return `${paragraphs(
    '# Plan a request',
    'The repository is checked out here. Read and run what you need; nothing that you write in it is kept. Other agents will build what you plan, each from one spec alone. You approve nothing.',
    requestSection(plan),
    proposal &&
      `## The plan so far\n\nRevise it, and give the whole of it again.\n\n${fenced(JSON.stringify(proposal, null, 2), 'json')}`,
    merged.length > 0 && `These slices are merged, and must stay exactly as they are: ${merged.join(', ')}.`,
    sentBack &&
      `## The plan has proved wrong\n\nThe worker on ${sentBack.slice} stopped. Change or replace that slice.\n\n${fenced(sentBack.question)}`,
    open.length > 0 &&
      `## A reviewer's findings\n\nAdd to your answer \`"dispositions": [{ "finding": "ID", "action": "implemented | modified | declined", "note": "..." }]\`, with one for each.\n\n${findingsBlock(open)}`,
    '## Your answer',
    `Write one JSON object to the file named by $RELAY_OUTPUT. For a single reversible change:\n\n${fenced('{ "status": "planned", "goal": "One line.", "done": ["checkable"], "spec": SPEC }')}`,
    `For anything larger, give "brief" in place of "spec":\n\n${fenced(BRIEF_SHAPE)}\n\nwhere SPEC is:\n\n${fenced(SPEC_SHAPE)}`,
    `Each spec needs \`tests\` or \`checks\` that fail before it is built. Its tests are new files within ${JSON.stringify(tests)}, which are run by:\n\n${fenced(suites.map(({ test }) => test).join('\n'), 'sh')}`,
    `If only the owner can settle something, ask:\n\n${fenced('{ "status": "blocked", "question": "..." }')}`,
  )}\n${rejected ? correctionRequest(rejected.answer, rejected.problems) : ''}`;
}

const SINGLE_SHAPE = `{ "status": "planned", "spec": { "goal": "One sentence.", "done": ["a checkable criterion"], "scope": ["src/**"],
  "context": "What the worker needs to know.",
  "tests": [{ "path": "test/new.test.js", "content": "..." }, { "path": "test/other.test.js", "content": "...", "hidden": true }] } }`;

export function singlePrompt(plan: Plan, { scope }: DraftTerms, { tests, suites, locked }: Policy): string {
  const { rejected } = plan;
  return `${paragraphs(
    '# Draft one spec',
    'The repository is checked out here. Read and run what you need; nothing that you write in it is kept. Another agent will build the change from your spec. You approve nothing.',
    requestSection(plan),
    '## Rules',
    [
      'Relay refuses a spec that breaks one of these, whatever the request says.\n',
      `- Give the narrowest \`scope\` that the change needs, within ${JSON.stringify(scope)}. Nothing may change ${JSON.stringify(locked)}.`,
      `- Each test is a new file within ${JSON.stringify(tests)}.`,
      '- Write visible tests, which the worker sees and which are delivered with the change. Their paths must lie within that widest scope too; if none can, write none.',
      '- Write hidden tests, which try the same behaviour on other inputs. The worker never sees them, so they may use only names and behaviour that the spec states. Do not name or quote them anywhere else.',
      '- The visible tests must fail on the code as it is, and so must the hidden ones. Relay runs them. All must pass once the change is made.',
      '- Set no other key.',
    ].join('\n'),
    `The tests are run by:\n\n${fenced(suites.map(({ test }) => test).join('\n'), 'sh')}`,
    '## Your answer',
    `Write one JSON object to the file named by $RELAY_OUTPUT:\n\n${fenced(SINGLE_SHAPE)}`,
    `If the request is unclear, is more than one reversible change, or cannot be met within the rules, ask the owner:\n\n${fenced('{ "status": "blocked", "question": "..." }')}`,
  )}\n${rejected ? correctionRequest(rejected.answer, rejected.problems) : ''}`;
}

export function reviewerBrief(plan: Plan, look: BriefReview): string {
  return paragraphs(
    `The change adds ${BRIEF_FILE}, a plan for the request below. Nothing is built yet. ${FOCUS[look]}`,
    requestSection(plan),
    `## Criteria\n\n${CRITERIA[look].map((line, index) => `${index}. ${line}`).join('\n')}`,
  );
}

export function acceptanceBrief(plan: Plan, tests: string): string {
  return paragraphs(
    'You are the acceptor of a whole program, whose slices others built and reviewed one by one. Check the result against the frozen brief. The criteria are its first numbered list. Give each risk that remains as a finding. The diff may hold other work that was merged meanwhile.',
    requestSection(plan),
    `## The frozen brief\n\n${fenced(briefText(plan.frozen as Proposal), 'markdown')}`,
    `## Relay's own test run\n\n${fenced(tests)}`,
  );
}

function requestSection({ request, answers }: Plan): string {
  return paragraphs(`## The request\n\n${fenced(request)}`, answersSection(answers));
}
