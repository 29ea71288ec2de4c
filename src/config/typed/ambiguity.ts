import { isScalar, type Node, type Scalar } from 'yaml';
import { oneLine } from '../../model/text.js';

// Valid YAML whose writer probably meant something else. Each function gives a predicate, or undefined if all is clear.

export type Path = readonly (string | number)[];

/** `prose` may run over several lines. In `literal` text every character counts. A `name` never holds " #". */
type Kind = 'prose' | 'command' | 'literal' | 'glob' | 'id' | 'name';

const KEYS: Record<Exclude<Kind, 'name'>, string[]> = {
  prose: [
    ...['goal', 'done', 'context', 'text', 'note', 'task', 'fixed_point', 'acceptance', 'ran', 'skipped', 'impossible'],
    ...['limitations', 'checked', 'evidence', 'claim', 'observed', 'fix'],
  ],
  command: ['run', 'test', 'command', 'setup', 'build', 'ready'],
  literal: ['stdout', 'content', 'known_failing', 'flaky'],
  glob: [
    'scope',
    'may_change',
    'setup_inputs',
    'build_outputs',
    'tests',
    'locked',
    'high_risk',
    'generated',
    'reports',
  ],
  id: ['depends_on'],
};

const QUOTE_IT = 'Put the text in quotes.';
/** Programs that write YAML wrap their lines at 80 columns, give or take how they count. */
const WRAP = { from: 78, to: 84 };

const isVariable = (path: Path): boolean => path.at(-2) === 'env';

function kindOf(path: Path): Kind {
  if (isVariable(path)) return 'literal';
  const key = String(path.findLast((part) => typeof part === 'string'));
  return (Object.entries(KEYS).find(([, keys]) => keys.includes(key))?.[0] ?? 'name') as Kind;
}

/** `- !docs/**` and `stdout: &amp;` are empty values that carry a tag and an anchor. */
export function markedAmbiguity(node: Node, isAliased: boolean): string | undefined {
  if (node.tag && !/^tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)$/.test(node.tag)) {
    return `starts with "!", which YAML takes for a tag. A glob cannot be negated, and other text needs quotes.`;
  }
  if (node.anchor && isScalar(node) && !isAliased)
    return `starts with "&", which YAML takes for an anchor. ${QUOTE_IT}`;
  return undefined;
}

/** A blank value counts as absent. That is harmless for a setting with a default, but not for these. */
export function blankAmbiguity(node: Scalar | undefined, text: string, path: Path): string | undefined {
  const cut = node && commentAmbiguity(node, text, path);
  if (cut) return cut;
  const isNeeded = path.at(-1) === 'stdout' || isVariable(path);
  if (node?.value && (isNeeded || typeof path.at(-1) === 'number')) {
    return `is ${node.value}, which YAML takes for no value. Put it in quotes, or remove it.`;
  }
  return isNeeded
    ? 'has no value. Write "" for empty text, put text that starts with "#" in quotes, or remove it.'
    : undefined;
}

export function textAmbiguity(node: Scalar, text: string, path: Path): string | undefined {
  return commentAmbiguity(node, text, path) ?? foldAmbiguity(node, text, path) ?? spaceAmbiguity(node, path);
}

/** `[Prints 1,000 as is]` and `[Trims spaces, tabs and dots]` are two items each to YAML. */
export function commaAmbiguity(item: Scalar, text: string, path: Path): string | undefined {
  const kind = kindOf(path);
  if (item.type !== 'PLAIN' || !['prose', 'literal', 'command'].includes(kind)) return undefined;
  const [value, rest] = [String(item.value), restOfLine(item, text)];
  const inSentence = kind === 'prose' && /^\p{Lu}/u.test(value) && /^, +\p{Ll}/u.test(rest);
  const inWord = /^,[\p{L}\p{N}]/u.test(rest) && /\s|\d$/.test(value);
  return inSentence || inWord ? endsAtComma(item) : undefined;
}

export function endsAtComma({ value }: Scalar): string {
  return `ends at a comma, after "${oneLine(String(value), 60)}". ${QUOTE_IT}`;
}

/** A comment is "#" and a space, outside any quotation. `#fff` is taken to be part of the text. */
function commentAmbiguity(node: Scalar, text: string, path: Path): string | undefined {
  const [kind, comment] = [kindOf(path), /^\s*(#.*)/.exec(restOfLine(node, text))?.[1]];
  if (node.type !== 'PLAIN' || !comment || !['prose', 'literal', 'command'].includes(kind)) return undefined;
  // `setup: #npm ci` and `flaky: #later` lose nothing that was meant.
  if (node.value === '' && (kind === 'command' || /^(known_failing|flaky)$/.test(String(path.at(-1)))))
    return undefined;
  const quotations = kind === 'command' ? /\\.|"(\\.|[^"\\])*"|'[^']*'/g : /"[^"]*"/g;
  const isOpen = (kind === 'command' ? /["']/ : /"/).test(String(node.value).replace(quotations, ''));
  if (!isOpen && /^#(\s|$)/.test(comment)) return undefined;
  // A variable may hold a secret.
  return `stops at "${isVariable(path) ? '#' : oneLine(comment, 20)}", which YAML takes for a comment. ${QUOTE_IT}`;
}

/** YAML joins the lines of a value with spaces, unless it starts with `|`. Two commands then become one. */
function foldAmbiguity({ type, range }: Scalar, text: string, path: Path): string | undefined {
  if (!range || type === 'BLOCK_LITERAL' || type === 'BLOCK_FOLDED') return undefined;
  const written = text.slice(range[0], range[1]);
  if (!written.includes('\n')) return undefined;
  const kind = kindOf(path);
  const lines = (text.slice(text.lastIndexOf('\n', range[0]) + 1, range[0]) + written).split('\n');
  for (const [index, next] of lines.slice(1).entries()) {
    const line = lines[index] as string;
    const isKept = !line.trim() || !next.trim() || (type === 'QUOTE_DOUBLE' && line.endsWith('\\'));
    if (isKept || isWrapped(line, next)) continue;
    if (type === 'PLAIN' && typeof path.at(-1) === 'number' && /^\s*- /.test(next)) {
      return 'takes in the item below it, which is indented too far. Line the dashes up.';
    }
    const continues = kind === 'command' && (/[|;&]$/.test(line.trimEnd()) || /^\s*(--?\w|&&|\|)/.test(next));
    if (kind === 'prose' || (continues && !line.endsWith('\\'))) continue;
    const advice =
      kind === 'glob' ? 'Start each item with "- ".' : 'Start it with "|" to keep the lines, or ">" to join them.';
    return `goes on in the next line, and YAML would make one line of the two. ${advice}`;
  }
  return undefined;
}

/** Whether the line broke just where it ran out of room. Writers break only at a single space. */
function isWrapped(line: string, next: string): boolean {
  const wordsOf = (text: string): string[] => text.trim().split(/(?<!\s) (?!\s)/);
  const withNextWord = line.length + 1 + (wordsOf(next)[0] as string).length;
  const withoutLastWord = line.trimStart().length - (wordsOf(line).at(-1) as string).length;
  return withNextWord >= WRAP.from && withoutLastWord <= WRAP.to;
}

/** Two paths on one line would be one glob that matches nothing. */
function spaceAmbiguity({ type, value }: Scalar, path: Path): string | undefined {
  const [kind, text] = [kindOf(path), String(value).trim()];
  if (kind === 'id' && /[\s,]/.test(text)) return 'holds a space or a comma. Give one id an item.';
  // The reader of globs has its own words for commas and line breaks.
  if (kind !== 'glob' || /[,;\n]/.test(text.replace(/\{\S*\}|\\./g, ''))) return undefined;
  const isQuoted = type === 'QUOTE_DOUBLE' || type === 'QUOTE_SINGLE';
  if (!(isQuoted ? /(\.\p{L}\w{0,9}|\/)\s/u : /\s/).test(text.replaceAll('[ ]', '_'))) return undefined;
  return `holds a space. Give one glob an item, or, if the space is part of a name, ${isQuoted ? 'write it as [ ]' : 'use quotes'}.`;
}

function restOfLine({ range }: Scalar, text: string): string {
  return text.slice(range?.[1], (range?.[1] ?? 0) + 200).split('\n', 1)[0] as string;
}
