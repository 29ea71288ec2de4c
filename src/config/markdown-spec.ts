import { basename } from 'node:path';
import { InputError } from '../model/errors.js';
import type { Spec } from '../model/formats.js';
import { type Block, blocksOf, doneLists } from './markdown.js';
import { checkTyped, Place, readValue } from './typed/read.js';
import { decodeText, MAX_FILE_BYTES, tooLarge } from './typed/source.js';

/** For a spec that is given as prose. `**` is all that is not locked, since no scope opens a locked file. */
export const SPEC_DEFAULTS = { risk: 'default', scope: ['**'] } as const satisfies Partial<Record<keyof Spec, unknown>>;
export type Defaulted = keyof typeof SPEC_DEFAULTS;

const MAX_LINES = 20_000;
const FENCE = /^-{3,}\s*$/;
const KEY = /^(id|worker|may_change|proof|tests|checks|depends_on|risk|scope)\s*[:=]/;
/** The two keys that narrow a spec, as people also write them in prose: `- **Risk:** high`. */
const NARROWING =
  /^[\s>*_+-]{0,9}(risk[*_ ]{0,4}[:=][*_ "']{0,5}(low|default|high)\b|scope[*_ ]{0,4}[:=][*_ ]{0,4}[^\s/*]{0,99}[/[*])/i;
const FROM_PROSE = { goal: 'the first heading', done: 'the "Done when" list', context: 'the rest of the text' };

export function isMarkdown(fileName: string): boolean {
  return /\.md$/i.test(fileName);
}

/** The file's name is the id, its first heading the goal, its "Done when" list the criteria, and the rest the context. */
export function readMarkdownSpec(
  bytes: Uint8Array,
  fileName: string,
  options: { allowAmbiguity: boolean },
): { value: Spec; place: Place; defaulted: Defaulted[] } {
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge(fileName);
  const all = decodeText(bytes, fileName).split('\n');
  const problem = (line: number, message: string, fix?: string): InputError =>
    new InputError(`${fileName}:${line + 1}: ${message}`, { fix });
  if (all.length > MAX_LINES) throw problem(MAX_LINES, `It has more than ${MAX_LINES} lines.`);

  const opening = all.findIndex((line) => line.trim());
  const hasKeys = FENCE.test(all[opening] ?? '');
  const closing = hasKeys ? all.findIndex((line, index) => index > opening && FENCE.test(line)) : -1;
  if (hasKeys && closing < 0) throw problem(opening, 'The front matter has no end.', 'End it with a line of ---.');
  // Each part is read with the other blanked, so that both have the file's own line numbers.
  const keys = all.slice(0, Math.max(closing, 0)).map((line, index) => (index > opening ? line : ''));
  const lines = all.map((line, index) => (index > closing ? line : ''));

  const blocks = blocksOf(lines.join('\n'));
  const stray = strayKey(lines, blocks);
  if (stray >= 0) {
    const fix = "Put a spec's keys at the very top, between two lines of ---. If it is prose, reword it.";
    throw problem(stray, 'This looks like front matter, and would be read as prose.', fix);
  }
  const [done, second] = doneLists(blocks);
  if (!done) {
    const fix =
      'To run it, add a heading "Done when" with a list of criteria. If it is a note, move it out of the inbox.';
    throw new InputError(`${fileName} has no "Done when" list, so it is not a spec.`, { fix });
  }
  if (second) throw problem(second.line, 'This is a second "Done when" list.', 'Join the two.');
  if (done.criteria.length === 0)
    throw problem(done.line, '"Done when" is followed by no list.', 'Start each item with "- ", a hyphen and a space.');
  const heading = blocks.find(({ kind, start }) => kind === 'heading' && start < done.line);
  if (!heading?.text.trim())
    throw problem(0, 'It has no heading before its "Done when" list.', 'Start with "# ", a space, and the goal.');
  const taken = linesOf([heading, ...done.parts]);
  const context = lines
    .filter((line, index) => !taken.has(index) && (line.trim() || !taken.has(index + 1) || !taken.has(index - 1)))
    .join('\n')
    .trim();

  const front = keys.some((line) => /^\s*[^\s#]/.test(line))
    ? readValue('spec', Buffer.from(keys.join('\n')), fileName, options)
    : undefined;
  const given = (front?.value ?? {}) as Partial<Spec>;
  const id = basename(fileName).slice(0, -'.md'.length);
  const place = new Place({
    problem: (path, predicate) =>
      path[0] === 'id' || !front
        ? new InputError(`${fileName}: The file's name is the spec's id, which ${predicate}`)
        : front.place.at(...path).problem(predicate),
  });
  if (given.id !== undefined && given.id !== id)
    throw place.at('id').problem('differs from the id in its front matter.');
  for (const [key, source] of Object.entries(FROM_PROSE))
    if (key in given) throw place.at(key).problem(`comes from ${source}. Take it out of the front matter.`);

  const prose = { id, goal: heading.text.replace(/\s+/g, ' '), done: done.criteria, ...(context && { context }) };
  return {
    value: checkTyped('spec', { ...prose, ...SPEC_DEFAULTS, ...given }, place),
    place,
    defaulted: (Object.keys(SPEC_DEFAULTS) as Defaulted[]).filter((key) => !(key in given)),
  };
}

function linesOf(parts: { start: number; end: number }[]): Set<number> {
  return new Set(parts.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, index) => start + index)));
}

/** The line of a key below the front matter, or -1. Taken for prose it would narrow nothing, and show hidden tests to the worker. */
function strayKey(lines: string[], blocks: Block[]): number {
  // Code further down is the project's own, unless it hides a test.
  const code = linesOf(blocks.slice(1).filter(({ kind }) => kind === 'other'));
  const hides = lines.some((line) => /\bhidden"?: *true\b/.test(line));
  return lines.findIndex((line, index) =>
    code.has(index) ? hides && /^\s*"?(tests|checks)"?:/.test(line) : KEY.test(line) || NARROWING.test(line),
  );
}

/** Whether a Markdown file beside specs is meant as one. */
export function hasDoneList(text: string): boolean {
  return doneLists(blocksOf(text.replace(/\r\n?/g, '\n'))).length > 0;
}
