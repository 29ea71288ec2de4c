import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';

/** Lines are counted from 0, and `end` is the one after the last. */
interface Lines {
  start: number;
  end: number;
}

export interface Item extends Lines {
  /** Its first paragraph, on one line and without its box. */
  text: string;
  /** What follows that, such as a list within it, as it was typed. */
  rest: string;
  /** Where it has a box, whether that is ticked. */
  ticked?: boolean;
  children: Item[];
}

/** A part of a document that lies within no other. */
export interface Block extends Lines {
  kind: 'heading' | 'paragraph' | 'list' | 'rule' | 'other';
  text: string;
  /** Of a heading, from 1. */
  depth?: number;
  items: Item[];
}

const KINDS: Record<string, Block['kind']> = {
  heading_open: 'heading',
  paragraph_open: 'paragraph',
  bullet_list_open: 'list',
  ordered_list_open: 'list',
  hr: 'rule',
};
/** Text from a web page has no-break spaces after these, which would turn an item into prose. */
const MARKERS = /^[ \t\u00a0#*+\-\d.)[\]xX]+/gm;
const BOX = /^\[([ xX]?)\](?:\s+|$)/;
const DONE_WHEN = /^[\s*_]*done\s+when[\s*_:…]*$/i;

let parser: InstanceType<typeof MarkdownIt> | undefined;

/** The structure of CommonMark text. Words stay as they were typed, with their own markup. */
export function blocksOf(text: string): Block[] {
  // Loaded here, since most commands read no Markdown.
  parser ??= new (createRequire(import.meta.url)('markdown-it') as typeof MarkdownIt)('commonmark').disable('inline');
  const [lines, tokens] = [
    text.split('\n'),
    parser.parse(
      text.replace(MARKERS, (start) => start.replaceAll('\u00a0', ' ')),
      {},
    ),
  ];
  const blocks: Block[] = [];
  const within: Item[] = [];
  for (const [index, { type, tag, level, map }] of tokens.entries()) {
    if (type === 'list_item_close') within.pop();
    if (!map) continue;
    const [start, end] = map;
    const depth = type === 'heading_open' ? Number(tag.slice(1)) : undefined;
    if (level === 0)
      blocks.push({ kind: KINDS[type] ?? 'other', depth, start, end, text: wordsAt(index + 1), items: [] });
    if (type !== 'list_item_open') continue;
    const first = tokens[index + 1]?.type === 'paragraph_open' ? tokens[index + 1] : undefined;
    const words = first ? wordsAt(index + 2).replace(/\s+/g, ' ') : '';
    const box = BOX.exec(words);
    const item: Item = {
      ...{ start, end, text: words.replace(BOX, ''), children: [] },
      rest: lines
        .slice(first?.map?.[1] ?? start + 1, end)
        .join('\n')
        .trimEnd(),
      ...(box && { ticked: box[1]?.toLowerCase() === 'x' }),
    };
    (within.at(-1)?.children ?? blocks.at(-1)?.items)?.push(item);
    within.push(item);
  }
  return blocks;

  function wordsAt(index: number): string {
    return tokens[index]?.type === 'inline' ? tokens[index].content : '';
  }
}

export interface DoneList {
  line: number;
  /** The heading or line itself, and each list. */
  parts: Lines[];
  criteria: string[];
}

/** Each "Done when" heading with all the lists of its section, and each such line with the lists that follow it. */
export function doneLists(blocks: Block[]): DoneList[] {
  const isStart = ({ text }: Block): boolean => DONE_WHEN.test(text.slice(text.lastIndexOf('\n') + 1));
  return blocks.flatMap((block, index) => {
    if (!isStart(block)) return [];
    const { depth, start, end } = block;
    // Code between two items, or another kind of bullet, splits what its writer takes for one list.
    const goesOn = (next: Block): boolean =>
      !isStart(next) && (depth ? (next.depth ?? Infinity) > depth : next.kind === 'list' || next.kind === 'other');
    const lists: Block[] = [];
    for (let at = index + 1; blocks[at] && goesOn(blocks[at] as Block); at += 1)
      if (blocks[at]?.kind === 'list') lists.push(blocks[at] as Block);
    const line = depth ? start : end - 1;
    const criteria = lists.flatMap(({ items }) => items.map(({ text, rest }) => `${text}\n${rest}`.trim()));
    return { line, parts: [{ start: line, end }, ...lists], criteria: criteria.filter(Boolean) };
  });
}
