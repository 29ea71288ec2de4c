import { BeyondLimit, MAX_DETAIL } from './report.js';

export const MAX_LINES = 5_000_000;
const LINE = /[^\n\r\u2028\u2029]+/g;
/** Of a longer line, the end is kept too: a directive stands there. */
const [HEAD, TAIL] = [2048, 256];

/**
 * The lines to give tap-parser, whose cost grows faster than a line or a YAML block does. Blocks never reach it: that
 * of a failure goes into `details` as text, and one that holds only its position there takes its place.
 */
export function* tapLines(text: string, details: string[]): Generator<string> {
  let count = 0;
  let previous = '';
  let block: { indent: string; position?: number } | undefined;
  for (const [whole] of text.matchAll(LINE)) {
    if (++count > MAX_LINES) throw new BeyondLimit(`is longer than the limit of ${MAX_LINES} lines`);
    const line = whole.length > HEAD + TAIL ? whole.slice(0, HEAD) + whole.slice(-TAIL) : whole;
    if (!line.trim()) continue;
    if (block && line.startsWith(block.indent)) {
      const [content, { position }] = [line.slice(block.indent.length), block];
      if (content.trimEnd() === '...') block = undefined;
      else if (position !== undefined) details[position] = extended(details[position] as string, content);
      continue;
    }
    const indent = /^(\s+)---\s*$/.exec(line)?.[1];
    block = indent === undefined ? undefined : { indent };
    if (!block) yield line;
    else if (/^\s*not ok\b/.test(previous)) {
      block.position = details.push('') - 1;
      yield* ['---', `detail: ${block.position}`, '...'].map((own) => indent + own);
    }
    previous = line;
  }
}

function extended(detail: string, line: string): string {
  return detail.length >= MAX_DETAIL ? detail : (detail ? `${detail}\n${line}` : line).slice(0, MAX_DETAIL);
}
