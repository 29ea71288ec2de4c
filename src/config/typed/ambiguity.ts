import { isScalar, type Node, type Scalar } from 'yaml';
import { oneLine } from '../../model/text.js';

// Valid YAML whose writer probably meant something else. Each function gives a predicate, or undefined if all is clear.

export type Path = readonly (string | number)[];

/** `prose` may run over several lines. In `literal` text every character counts. A `name` never holds " #". */
type Kind = 'prose' | 'command' | 'literal' | 'glob' | 'id' | 'name';

const KEYS: Record<Exclude<Kind, 'name'>, string[]> = {
  prose: [
    ...['goal', 'done', 'context', 'text', 'note', 'task', 'fixed_point', 'acceptance', 'ran', 'skipped', 'impossible'],
    ...['limitations', 'checked', 'evidence', 'claim', 'observed', 'fix', 'instructions'],
  ],
  command: ['run', 'test', 'command', 'setup', 'build', 'ready', 'args'],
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

const BULLET = /^\s*([•◦▪‣●·–—]|-(?!-)|(\+|\d+[.)])\s)/;
const SHELL_QUOTATIONS = /\\.|"(\\.|[^"\\])*"|'[^']*'/g;

/** Lines of a `|` block that are more likely the keys that follow it. */
const SWALLOWED: Partial<Record<Kind, RegExp>> = {
  command: /\n ?((?:stdout|hidden|exact|report|ready|- run):)\s/,
  literal: /\n *((?:hidden|exact):) +(?:true|yes|on)\s*$/i,
  prose: /\n ?(checks:(?=\s+-[ {]+run:)|tests:(?=\s+-[ {]+path:))/,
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
  return (
    commentAmbiguity(node, text, path) ??
    foldAmbiguity(node, text, path) ??
    spaceAmbiguity(node, path) ??
    blockAmbiguity(node, path) ??
    characterAmbiguity(node, path)
  );
}

/** One string may stand for a list, so lines that start with `•`, `1.` or `-src` would be a single item. */
export function bulletAmbiguity({ type, range }: Scalar, text: string, path: Path): string | undefined {
  const [first = '', ...rest] = text.slice(range?.[0], range?.[1]).split('\n');
  if (type !== 'PLAIN' || !BULLET.test(first)) return undefined;
  const isSentence = ['prose', 'literal'].includes(kindOf(path));
  if (isSentence && !rest.some((line) => BULLET.test(line))) return undefined;
  return 'is one item to YAML, which knows no such bullet. Start each item with "- ", or put the text in quotes.';
}

/** Where one value may stand for a mapping, `run:make` would be that value. */
export function colonAmbiguity({ type, value }: Scalar, keys: string[]): string | undefined {
  const key = keys.find((one) => String(value).toLowerCase().startsWith(`${one}:`));
  return type === 'PLAIN' && key ? `starts with "${key}:", which needs a space after it to be a key.` : undefined;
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
  const quotations = kind === 'command' ? SHELL_QUOTATIONS : /"[^"]*"/g;
  const isOpen = (kind === 'command' ? /["']/ : /"/).test(String(node.value).replace(quotations, ''));
  // "Fix issue # 12" and "- # of items is shown" are sentences too.
  const isItem = typeof path.at(-1) === 'number';
  const inSentence = kind === 'prose' && (node.value === '' ? isItem : /^#\s+\d/.test(comment));
  if (!isOpen && !inSentence && /^#(\s|$)/.test(comment)) return undefined;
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

/** A `hidden: true` that is indented like the text above it hides nothing, and such a `stdout` expects nothing. */
function blockAmbiguity({ type, value }: Scalar, path: Path): string | undefined {
  if (type !== 'BLOCK_LITERAL' || isVariable(path)) return undefined;
  // A thread's turn has no such keys, and may well quote a spec.
  if (kindOf(path) === 'prose' && !['goal', 'done', 'context'].includes(String(path[0]))) return undefined;
  const key = SWALLOWED[kindOf(path)]?.exec(String(value))?.[1];
  return (
    key && `takes in "${key}", which is indented too far. Move it left, or, if it is part of the text, use quotes.`
  );
}

/** What a word processor, a web page or another keyboard leaves behind. In double quotes, it is taken as meant. */
function characterAmbiguity({ type, value }: Scalar, path: Path): string | undefined {
  const [kind, text] = [kindOf(path), String(value)];
  if (type !== 'PLAIN' && type !== 'QUOTE_SINGLE') return undefined;
  const keep = 'If it is meant, put the value in double quotes.';
  if (kind === 'glob' || kind === 'id' || path.at(-1) === 'path') {
    // Joiners are part of words in some scripts, and of emoji.
    const unseen = /(?![\u200c\u200d])\p{Cf}/u.exec(text)?.[0].codePointAt(0);
    if (unseen)
      return `holds an invisible character, U+${unseen.toString(16).toUpperCase().padStart(4, '0')}. Type it again.`;
    if (/[，、；]/.test(text))
      return `holds a full-width separator, which YAML does not split at. Give one path an item. ${keep}`;
  }
  if (kind === 'command' && /(^|[\s=])([“‘]|[–—]-?\p{L})/u.test(text.replace(SHELL_QUOTATIONS, '_'))) {
    return `holds a curly quote or a long dash, which a shell does not know. Type straight quotes and hyphens. ${keep}`;
  }
  if (kind === 'literal' && type === 'PLAIN' && /^(“.*”|‘.*’)$/.test(text)) {
    return `is in curly quotes, which YAML keeps as part of it. Use straight quotes. ${keep}`;
  }
  if (path.at(-1) === 'stdout' && text.endsWith('\\n')) {
    return 'ends in \\n, which is a newline only in double quotes. Use those, with \\\\n for a backslash and an n.';
  }
  return undefined;
}

function restOfLine({ range }: Scalar, text: string): string {
  return text.slice(range?.[1], (range?.[1] ?? 0) + 200).split('\n', 1)[0] as string;
}
