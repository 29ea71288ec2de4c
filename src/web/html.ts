import { printable } from '../model/text.js';

/** Markup that Relay wrote. Nothing else reaches a page unescaped. */
export class Html {
  constructor(readonly source: string) {}
}

export type Part = Html | string | number | false | null | undefined | Part[];

export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(strings.reduce((source, text, index) => source + sourceOf(parts[index - 1]) + text));
}

/**
 * The markup with each of its own addresses below `root`. Text has its quotes escaped, so only attributes match. An
 * address in single quotes is the whole server's and not one home's, so it moves only `withServers`.
 */
export function linkedBelow(root: string, { source }: Html, withServers = false): Html {
  const starts = withServers ? / (?:href|src|action|data-\w+)=["'](?=\/)/g : / (?:href|src|action|data-\w+)="(?=\/)/g;
  return new Html(source.replace(starts, (start) => start + sourceOf(root)));
}

function sourceOf(part: Part): string {
  if (part instanceof Html) return part.source;
  if (Array.isArray(part)) return part.map(sourceOf).join('');
  if (!part && part !== 0) return '';
  return printable(String(part)).replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}
