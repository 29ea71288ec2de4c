import { posix } from 'node:path';
import type { Change } from '../git/diff.js';
import type { Repository } from '../git/repository.js';
import { inert } from '../model/forge-text.js';
import type { AgentFacts, Author, Spec } from '../model/formats.js';
import { paragraphs } from '../model/spec-text.js';
import { oneLine, wrap } from '../model/text.js';
import type { Convention } from './convention.js';
import { AREA_PREFIX, COMMIT_TYPES, conventionAt, subjectIn } from './convention.js';

/** What the message of a spec's commit is made from. */
export interface Described {
  spec: Spec;
  base: string;
  changes: Change[];
  /** What every changed file is, where they are all of one kind. */
  only?: 'docs' | 'test' | 'dependencies';
  /** The owner signed this very text, and not just a grant. */
  approved: boolean;
  worker?: AgentFacts;
  author?: Author;
}

const FIXES = /\b(?:fix(?:es|ed)?|bug|crash(?:es)?|no longer|regression|wrong(?:ly)?)\b/i;
const ADDS = /\b(?:adds?|supports?|allows?|introduces?|implements?|new)\b(?!\()/i;
const TRAILERS = /\n\n((?:[\w-]+: .*\n?)+)$/;

/** Several messages as one. Git takes only the last paragraph for trailers, so all of them go there. */
export function joinMessages(messages: string[], more: string[] = []): string {
  const parts = messages.map((message) => message.trimEnd().split(TRAILERS));
  const trailers = new Set([...parts.flatMap(([, block]) => block?.split('\n') ?? []), ...more]);
  return paragraphs(...parts.map(([text]) => text), [...trailers].join('\n'));
}

/** The submitter's message, or else one from the signed spec in the repository's own convention. No agent words it. */
export async function commitMessage(repository: Repository, work: Described): Promise<string> {
  const { spec, worker, author } = work;
  const agent = worker ? [worker.agent, worker.model] : [author?.vendor, author?.model];
  const text = author?.message ?? (await fromSpec(repository, work));
  // Work that was finished by hand still names the agent that began it.
  const named = agent.some(Boolean) ? inert(oneLine(agent.join(' '))) : /^Relay-Agent: (.+)$/m.exec(text)?.[1];
  const trailers = [`Relay-Spec: ${spec.id}`, ...(named ? [`Relay-Agent: ${named}`] : [])];
  return joinMessages([text.replace(/^Relay-(?:Spec|Agent): .*\n?/gm, '')], trailers);
}

async function fromSpec(repository: Repository, work: Described): Promise<string> {
  const convention = await conventionAt(repository, work.base);
  const goal = oneLine(work.spec.goal, 2000);
  const [sentence = goal] = goal.split(/(?<=\p{Ll}{2}[.!?]) (?=\p{Lu})/u);
  const label = convention.prefix === 'area' ? await areaOf(repository, work) : typeOf(work, convention);
  const subject = subjectIn(convention, label, sentence);
  const criteria = work.spec.done.slice(0, 50).map((line) => wrap(`- ${oneLine(line, 500)}`, 72, '  ').join('\n'));
  const isWhole = sentence === goal && !subject.endsWith('…');
  const text = paragraphs(subject, !isWhole && wrap(goal, 72).join('\n'), ['Done when:', ...criteria].join('\n'));
  // Under a grant an agent may have written the spec, and is to close no issue.
  return work.approved ? text : inert(text);
}

function typeOf({ spec, changes, only }: Described, { types }: Convention): string {
  const named = COMMIT_TYPES.find((type) => spec.id.startsWith(`${type}-`));
  if (named) return named;
  if (only) return only === 'dependencies' ? `${types.includes('build') ? 'build' : 'chore'}(deps)` : only;
  if (FIXES.test(spec.goal)) return 'fix';
  if (spec.proof === 'none') return 'refactor';
  return ADDS.test(spec.goal) || changes.every(({ before }) => !before) ? 'feat' : 'fix';
}

/** The area that the maintainers last gave these files, or else the name of the first. */
async function areaOf(repository: Repository, { base, changes }: Described): Promise<string> {
  const paths = changes.flatMap(({ path, before }) => (before ? path : [])).slice(0, 100);
  const args = ['log', '--no-merges', '--max-count=1', '--format=%s', base, '--', ...paths];
  const last = paths.length > 0 ? await repository.text(args, { env: { GIT_LITERAL_PATHSPECS: '1' } }) : '';
  return AREA_PREFIX.exec(last)?.[1] ?? (posix.parse(changes[0]?.path ?? '').name.replace(/[^\w.-]/g, '') || 'all');
}
