import { posix } from 'node:path';
import { printable } from '../model/text.js';
import { Html, html } from './html.js';

/** Endings that highlight.js does not know by themselves. */
const LANGUAGES: Record<string, string> = { vue: 'xml', svelte: 'xml', pyi: 'python' };

/** Lines of a file with syntax colour, or as plain text in a language that is not known. */
export async function colouredLines(path: string, lines: string[]): Promise<Html[]> {
  const { default: hljs } = await import('highlight.js/lib/common');
  const ending = (posix.extname(path).slice(1) || posix.basename(path)).toLowerCase();
  const language = Object.hasOwn(LANGUAGES, ending) ? (LANGUAGES[ending] as string) : ending;
  if (!hljs.getLanguage(language)) return lines.map((line) => html`${line}`);
  // highlight.js escapes the text, and adds nothing but spans. One that goes on past its line is opened again on the next.
  const open: string[] = [];
  return hljs
    .highlight(lines.map(printable).join('\n'), { language, ignoreIllegals: true })
    .value.split('\n')
    .map((line) => {
      const start = open.join('');
      for (const [tag] of line.matchAll(/<[^>]*>/g)) tag === '</span>' ? open.pop() : open.push(tag);
      return new Html(start + line + '</span>'.repeat(open.length));
    });
}
