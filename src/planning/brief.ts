import type { Slice } from '../model/formats.js';
import { type Proposal, slicesOf } from '../model/plan.js';
import { visibleSpec } from '../model/redact-spec.js';
import { paragraphs, specSection } from '../model/spec-text.js';
import { fenced } from '../model/text.js';

export const BRIEF_FILE = 'BRIEF.md';

/** The proposal as Markdown, for the owner and for reviewers. Like any spec shown to an agent, it hides what is hidden. */
export function briefText(proposal: Proposal): string {
  const { goal, done, brief } = proposal;
  const bullets = (lines: string[]): string => lines.map((line) => `- ${line}`).join('\n');
  return `${paragraphs(
    `# ${goal}`,
    `Done when:\n${done.map((line, index) => `${index}. ${line}`).join('\n')}`,
    brief && `## What exists at the end\n\n${brief.end_state}`,
    brief && `## What is deliberately not being done\n\n${bullets(brief.non_goals)}`,
    brief && `## Decisions already made\n\n${bullets(brief.decisions)}`,
    brief && `## The smallest run that would prove the approach wrong\n\n${brief.falsifier}`,
    '## Slices',
    ...slicesOf(proposal).map(sliceSection),
  )}\n`;
}

function sliceSection({ spec, checkpoint }: Slice): string {
  return paragraphs(
    `#${specSection(spec)}`,
    `Risk: ${spec.risk}. Depends on: ${spec.depends_on?.join(', ') || 'nothing'}.`,
    ...(visibleSpec(spec).tests ?? []).map(({ path, content }) => `${path}:\n${fenced(content)}`),
    checkpoint && `Checkpoint, once it is merged: ${checkpoint}`,
  );
}
