import type { Finding, OwnerAnswer, Spec } from './formats.js';
import { visibleSpec } from './redact-spec.js';
import { fenced } from './text.js';

/** The spec as Markdown for an agent. Hidden tests, hidden checks and expected output are left out. */
export function specSection(whole: Spec): string {
  const spec = visibleSpec(whole);
  const quoted = (items: string[]): string => items.map((item) => JSON.stringify(item)).join(', ');
  return paragraphs(
    `## The spec: ${spec.id}`,
    `Goal: ${spec.goal}`,
    `Done when:\n${spec.done.map((line, index) => `${index}. ${line}`).join('\n')}`,
    `Scope (the only paths that may change): ${quoted(spec.scope)}`,
    spec.may_change?.length &&
      `Locked files and installed tests that the owner lets change: ${quoted(spec.may_change)}`,
    spec.tests?.length &&
      `The owner's tests for it, already in the tree: ${quoted(spec.tests.map(({ path }) => path))}`,
    spec.checks?.length && `Commands that must succeed:\n${fenced(spec.checks.map(({ run }) => run).join('\n'), 'sh')}`,
    spec.context && `Context from the owner:\n${spec.context}`,
  );
}

export function answersSection(answers: OwnerAnswer[]): string | undefined {
  if (answers.length === 0) return undefined;
  return paragraphs(
    "## The owner's answers",
    'These are decisions. They outrank any finding and your own preference.',
    ...answers.map(({ question, answer }) => `Asked:\n${fenced(question)}\nThe owner answered:\n${fenced(answer)}`),
  );
}

export function findingsBlock(findings: Finding[]): string {
  return fenced(JSON.stringify(findings, null, 2), 'json');
}

export function describeFinding({ id, file, line, claim }: Finding): string {
  return `${id}${file ? ` (${file}${line ? `:${line}` : ''})` : ''}: ${claim}`;
}

/** Joins the parts that are there. */
export function paragraphs(...parts: (string | number | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
