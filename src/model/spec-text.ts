import type { Finding, OwnerAnswer, OwnerFeedback, Reproduction, Seed, Spec } from './formats.js';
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

/** Marks a seed as work that the owner has given feedback on. What CI, a maintainer or a train asked for stays. */
export function forFeedback(seed: Seed | null | undefined): Pick<Seed, 'kind' | 'feedback'> {
  return { kind: 'feedback', feedback: seed?.feedback ?? 'The owner has given feedback on it.' };
}

export function feedbackSection(feedback: OwnerFeedback[]): string | undefined {
  if (feedback.length === 0) return undefined;
  return paragraphs(
    "## The owner's feedback",
    'The owner has asked for this, the latest last. The change must do it, as well as what the spec asks. It does not widen the scope.',
    ...feedback.map(({ text }) => fenced(text)),
  );
}

export function findingsBlock(findings: Finding[]): string {
  return fenced(JSON.stringify(findings, null, 2), 'json');
}

const REPRODUCED: Record<Reproduction['result'], string> = {
  reproduces: 'reproduces the fault',
  does_not_reproduce: 'does not reproduce the fault',
  could_not_run: 'could not run',
};

/** What a blocker's command did, as a predicate. It holds only Relay's own words. */
export function describeReproduction({ result, detail }: Reproduction): string {
  return `${REPRODUCED[result]} (${detail})`;
}

export function reproductionFor(finding: Finding, reproductions: Reproduction[] = []): Reproduction | undefined {
  return reproductions.find((one) => one.finding === finding.id && one.command === finding.reproduce);
}

/** For an agent that is shown these findings. */
export function reproductionsSection(findings: Finding[], reproductions?: Reproduction[]): string | undefined {
  const seen = findings.flatMap((finding) => reproductionFor(finding, reproductions) ?? []);
  if (seen.length === 0) return undefined;
  return paragraphs(
    '## What Relay saw',
    'Relay ran each `reproduce` command itself, on this work, in a fresh sandbox. A blocker stays open while its command ' +
      'reproduces the fault, whatever anyone says. A command that does not is no proof that the finding is wrong.',
    ...seen.flatMap((one) => [
      `The command of ${JSON.stringify(one.finding)} ${describeReproduction(one)}.`,
      one.output.trim() && fenced(one.output),
    ]),
  );
}

export function describeFinding({ id, file, line, claim }: Finding): string {
  return `${id}${file ? ` (${file}${line ? `:${line}` : ''})` : ''}: ${claim}`;
}

/** Joins the parts that are there. */
export function paragraphs(...parts: (string | number | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
