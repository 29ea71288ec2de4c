import { childrenOf, findAll, type Language, type Source, type SyntaxNode, textAt } from './parse.js';

/** Text to put in place of a range. */
export interface TextEdit {
  from: number;
  to: number;
  text: string;
}

const STRING = /^(?:String|RawString|TemplateString|FormatString)$/;
/** Where a space is part of the value. */
const VERBATIM = /String$|^(?:RegExp|Char|Rune|JSXText|JSXAttributeValue)$/;
export const LITERAL = /^(?:String|RawString|TemplateString|Number|Integer|Float|Boolean|BooleanLiteral|Bool|RegExp)$/;

const FUNCTION: Record<Language, RegExp> = {
  javascript: /^(?:FunctionDeclaration|FunctionExpression|ArrowFunction|MethodDeclaration|Property)$/,
  python: /^FunctionDefinition$/,
  go: /^(?:FunctionDecl|MethodDecl|FunctionLiteral)$/,
  rust: /^FunctionItem$/,
};

/** The edits must not overlap. */
export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  const sorted = edits.toSorted((a, b) => a.from - b.from);
  const parts = sorted.map((edit, index) => text.slice(sorted[index - 1]?.to ?? 0, edit.from) + edit.text);
  return parts.join('') + text.slice(sorted.at(-1)?.to ?? 0);
}

export function replacing({ from, to }: { from: number; to: number }, text: string): TextEdit {
  return { from, to, text };
}

export function inserting(at: number, text: string): TextEdit {
  return { from: at, to: at, text };
}

/** A block of Python takes in the blank lines after it. */
export function trimmed(source: Source, node: SyntaxNode): { from: number; to: number } {
  return { from: node.from, to: node.from + textAt(source, node).trimEnd().length };
}

/** Counted from 1. */
export function lineAt(text: string, position: number): number {
  return text.slice(0, position).split('\n').length;
}

export function ancestorsOf(node: SyntaxNode): SyntaxNode[] {
  const ancestors: SyntaxNode[] = [];
  for (let { parent } = node; parent; { parent } = parent) ancestors.push(parent);
  return ancestors;
}

/** Whether the node lies in one of Rust's test modules or functions, or in one of the source's `testBlocks`. */
export function isInlineTest(source: Source, node: SyntaxNode): boolean {
  if (source.testBlocks?.some(({ from, to }) => from <= node.from && node.to <= to)) return true;
  const isTestItem = ({ name, firstChild }: SyntaxNode): boolean =>
    name === 'AttributeItem' && /\btest\b/.test(textAt(source, firstChild as SyntaxNode));
  return ancestorsOf(node).some(isTestItem);
}

/** Undefined for anything but a function that has one. */
export function bodyOf({ language }: Source, node: SyntaxNode): SyntaxNode | undefined {
  if (!FUNCTION[language].test(node.name)) return undefined;
  return (
    (node.name === 'ArrowFunction' ? node.lastChild : (node.getChild('Block') ?? node.getChild('Body'))) ?? undefined
  );
}

/** The bodies of the functions that lie in no other. */
export function functionBodies(source: Source): SyntaxNode[] {
  const bodies: SyntaxNode[] = [];
  source.root.cursor().iterate(({ node }) => {
    const body = bodyOf(source, node);
    if (body) bodies.push(body);
    return !body;
  });
  return bodies;
}

/** Equal for two texts that differ only in comments, docstrings and layout, or within the nodes `without`. */
export function essenceOf(source: Source, without: SyntaxNode[] = []): string {
  const skipped = new Set(without.map(({ from, to }) => `${from} ${to}`));
  // Python's indentation and JavaScript's line ends show only in the shape of the tree.
  const [shape, words]: [string[], string[]] = [[], []];
  let end = 0;
  const readTo = (position: number): number => words.push(source.text.slice(end, position).replace(/\s+/g, ''));
  source.root.cursor().iterate(
    ({ node, from, to }) => {
      const isLeftOut = skipped.has(`${from} ${to}`) || isComment(source, node);
      if (!isLeftOut && !VERBATIM.test(node.name)) return void shape.push(node.name);
      readTo(from);
      if (!isLeftOut) words.push(textAt(source, node));
      end = to;
      return false;
    },
    () => void shape.push(')'),
  );
  readTo(source.text.length);
  return `${shape.join(' ')}\n${words.join('')}`;
}

function isComment(source: Source, node: SyntaxNode): boolean {
  // A script's first line and Go's directives look like comments.
  if (node.name.endsWith('Comment')) return !/^(?:#!|\/\/go:)/.test(textAt(source, node));
  return (
    source.language === 'python' && node.name === 'ExpressionStatement' && childrenOf(node).at(-1)?.name === 'String'
  );
}

export const MATCHES_NOTHING = '/q^/';

/** Another value of the same type, for a string, a number, a pattern or a truth value. */
export function changedLiteral(source: Source, node: SyntaxNode): TextEdit | undefined {
  const text = textAt(source, node);
  if (/^Bool/.test(node.name)) return replacing(node, OPPOSITE[text] ?? text);
  if (node.name === 'RegExp') return replacing(node, MATCHES_NOTHING);
  if (/^(?:Number|Integer|Float)$/.test(node.name)) {
    if (/^0[xob][\da-f]+$/i.test(text)) return replacing(node, Number(text) === 7 ? '3' : '7');
    const [, digits = '', suffix] = /^(\d[\d_]*(?:\.\d+)?)(n|_?[iuf](?:\d+|size))?$/.exec(text) ?? [];
    const other = Number(digits.replaceAll('_', '')) === 7 ? '3' : '7';
    return digits ? replacing(node, `${other}${digits.includes('.') ? '.0' : ''}${suffix ?? ''}`) : undefined;
  }
  const opening = STRING.test(node.name) && /^[a-zA-Z]*#*(?:"""|'''|["'`])/.exec(text)?.[0];
  return opening ? inserting(node.from + opening.length, 'q') : undefined;
}

const OPPOSITE: Record<string, string> = { true: 'false', false: 'true', True: 'False', False: 'True' };

/** The last literal within `node` that can be changed, changed. In a map, that is a value and not a key. */
export function lastLiteralChanged(source: Source, nodes: SyntaxNode[]): TextEdit | undefined {
  return nodes
    .flatMap((node) => findAll(node, LITERAL))
    .flatMap((literal) => changedLiteral(source, literal) ?? [])
    .at(-1);
}
