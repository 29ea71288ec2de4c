import type { Parser, SyntaxNode } from '@lezer/common';

export type { SyntaxNode };

export type Language = 'javascript' | 'python' | 'go' | 'rust';

/** A parsed file. Positions count UTF-16 units of `text`. */
export interface Source {
  path: string;
  language: Language;
  text: string;
  root: SyntaxNode;
  /** Where its Vitest in-source tests lie, if they were looked for. */
  testBlocks?: { from: number; to: number }[];
}

/** Parsing holds the thread for about a quarter of a second at this size. */
export const MAX_SOURCE_LENGTH = 512 * 1024;

const EXTENSIONS: [RegExp, Language][] = [
  [/\.[cm]?[jt]sx?$/, 'javascript'],
  [/\.py$/, 'python'],
  [/\.go$/, 'go'],
  [/\.rs$/, 'rust'],
];

/** TypeScript counts as JavaScript. */
export function languageOf(path: string): Language | undefined {
  return EXTENSIONS.find(([extension]) => extension.test(path))?.[1];
}

export function isTypeScript(path: string): boolean {
  return /\.[cm]?tsx?$/.test(path);
}

/** Undefined for another language, or a file that is too long. A syntax error leaves the rest of the tree usable. */
export async function parseSource(path: string, text: string): Promise<Source | undefined> {
  const language = languageOf(path);
  if (!language || text.length > MAX_SOURCE_LENGTH) return undefined;
  return { path, language, text, root: (await parserFor(language, path)).parse(text).topNode };
}

async function parserFor(language: Language, path: string): Promise<Parser> {
  if (language === 'python') return (await import('@lezer/python')).parser;
  if (language === 'go') return (await import('@lezer/go')).parser;
  if (language === 'rust') return (await import('@lezer/rust')).parser;
  const dialect = !isTypeScript(path) ? 'jsx' : path.endsWith('x') ? 'ts jsx' : 'ts';
  return (await import('@lezer/javascript')).parser.configure({ dialect });
}

export function textAt({ text }: Source, node: { from: number; to: number }): string {
  return text.slice(node.from, node.to);
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** The nodes below `root` whose name fits, in the order of the text. */
export function findAll(root: SyntaxNode, name: RegExp): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  root.cursor().iterate(({ node }) => void (name.test(node.name) && found.push(node)));
  return found;
}
