import type { Finding, ReviewAnswer } from '../model/formats.js';
import { type Checked, parseFormat } from '../model/validate.js';

/** Each takes a sandbox and a build. */
export const MAX_COMMANDS = 10;

export interface Expectation {
  /** How many criteria the reviewer was given. */
  criteria: number;
  /** Findings still open, which it had to reassess. */
  earlier: Finding[];
  /** Ids that need an entry in `prior` whatever the verdict. */
  claims?: string[];
}

/** An answer counts only if it fits the schema and its verdict agrees with its own details. */
export function checkAnswer(text: string | undefined, expected: Expectation): Checked<ReviewAnswer> {
  if (!text?.trim()) return { ok: false, problems: ['nothing was written to $RELAY_OUTPUT'] };
  const parsed = parseFormat('review-answer', text);
  if (!parsed.ok) return parsed;
  const answer = parsed.value;
  const problems = [...findingProblems(answer, expected), ...verdictProblems(answer, expected)];
  return problems.length > 0 ? { ok: false, problems } : parsed;
}

/** Earlier findings not shown to be resolved, then the new ones. One raised again under its id replaces the old. */
export function openFindings({ findings = [], prior = [] }: ReviewAnswer, earlier: Finding[]): Finding[] {
  const unresolved = earlier.filter(({ id }) => !prior.some((entry) => entry.id === id && entry.resolved));
  // Restating an unresolved blocker as something milder, or without its command, does not resolve it.
  const restated = (finding: Finding): Finding => {
    const old = unresolved.find((one) => one.id === finding.id && isBlocker(one));
    const reproduce = finding.reproduce?.trim() ? finding.reproduce : old?.reproduce;
    return old ? { ...finding, severity: 'blocker', ...(reproduce && { reproduce }) } : finding;
  };
  return [...unresolved.filter(({ id }) => !findings.some((finding) => finding.id === id)), ...findings.map(restated)];
}

export function isBlocker(finding: Finding): boolean {
  return finding.severity === 'blocker';
}

function findingProblems({ findings = [], prior = [], criteria }: ReviewAnswer, expected: Expectation): string[] {
  const vague = findings.filter((one) => isBlocker(one) && !(one.file?.trim() && one.line && one.observed?.trim()));
  const commands = findings.filter((one) => isBlocker(one) && one.reproduce?.trim());
  return [
    ...(commands.length > MAX_COMMANDS ? [`at most ${MAX_COMMANDS} blockers may have a command`] : []),
    ...vague.map(({ id }) => `blocker ${id} needs a file, a line and what was observed`),
    ...(expected.claims ?? [])
      .filter((id) => !prior.some((entry) => entry.id === id))
      .map((id) => `claim ${id} is not checked in prior`),
    ...repeats(findings.map(({ id }) => id)).map((id) => `two findings have the id ${id}`),
    ...repeats(prior.map(({ id }) => id)).map((id) => `${id} is reassessed twice`),
    ...repeats(criteria.map(({ index }) => index)).map((index) => `criterion ${index} is judged twice`),
    ...criteria.filter(({ index }) => index >= expected.criteria).map(({ index }) => `there is no criterion ${index}`),
  ];
}

function verdictProblems(answer: ReviewAnswer, expected: Expectation): string[] {
  const open = openFindings(answer, expected.earlier);
  if (answer.verdict === 'blocked') return [];
  if (answer.verdict === 'revise') return open.length > 0 ? [] : ['a verdict of revise needs an open finding'];

  const problems: string[] = [];
  for (let index = 0; index < expected.criteria; index += 1) {
    const criterion = answer.criteria.find((entry) => entry.index === index);
    if (!criterion?.met) problems.push(`a pass, but criterion ${index} is ${criterion ? 'not met' : 'missing'}`);
  }
  for (const { id } of expected.earlier) {
    if (!answer.prior?.some((entry) => entry.id === id)) problems.push(`a pass, but ${id} is not reassessed in prior`);
  }
  for (const { id } of open.filter(isBlocker)) problems.push(`a pass, but blocker ${id} is open`);
  if (!answer.checked.some((item) => item.trim())) problems.push('a pass, but nothing is listed as checked');
  return problems;
}

function repeats<T>(items: T[]): T[] {
  const seen = new Set<T>();
  return items.filter((item) => seen.size === seen.add(item).size);
}
