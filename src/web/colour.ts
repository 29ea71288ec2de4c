import { posix } from 'node:path';
import { offThread } from '../host/worker-threads.js';
import { printable } from '../model/text.js';
import { Html, html } from './html.js';

/** Endings that highlight.js does not know by themselves. */
const LANGUAGES: Record<string, string> = { vue: 'xml', svelte: 'xml', pyi: 'python' };
/** Some grammars take time that grows with the square of a line's length. */
const MAX_LINE_LENGTH = 400;

/** Lines of a file with syntax colour, or as plain text in a language that is not known. The daemon's thread is not held. */
export async function colouredLines(path: string, lines: string[]): Promise<Html[]> {
  const ending = (posix.extname(path).slice(1) || posix.basename(path)).toLowerCase();
  const language = Object.hasOwn(LANGUAGES, ending) ? (LANGUAGES[ending] as string) : ending;
  const isPlain = language === '' || lines.some(({ length }) => length > MAX_LINE_LENGTH);
  const coloured = isPlain ? undefined : await offThread('web/colour.js', highlight, { language, lines });
  return coloured?.map((line) => new Html(line)) ?? lines.map((line) => html`${line}`);
}

/** highlight.js escapes the text, and adds nothing but spans. One that goes on past its line is opened again on the next. */
export async function highlight({
  language,
  lines,
}: {
  language: string;
  lines: string[];
}): Promise<string[] | undefined> {
  const { default: hljs } = await import('highlight.js/lib/common');
  if (!hljs.getLanguage(language)) return undefined;
  const open: string[] = [];
  return hljs
    .highlight(lines.map(printable).join('\n'), { language, ignoreIllegals: true })
    .value.split('\n')
    .map((line) => {
      const start = open.join('');
      for (const [tag] of line.matchAll(/<[^>]*>/g)) tag === '</span>' ? open.pop() : open.push(tag);
      return start + line + '</span>'.repeat(open.length);
    });
}
