import { ancestorsOf, lastLiteralChanged, replacing, type TextEdit } from '../code.js';
import { childrenOf, findAll, type Source, type SyntaxNode, textAt } from '../parse.js';

/** A test as its file declares it. */
export interface DeclaredTest {
  /** With `WILDCARD` for any part that is filled in when it runs. */
  name: string;
  body: SyntaxNode;
}

export const WILDCARD = '\0';

/** How to make one assertion fail that has passed. */
export interface Spoiler {
  node: SyntaxNode;
  /** The function that asserts. Each can be muted by itself. */
  kind: string;
  edits: TextEdit[];
  /** Whether it changes the expected value. To negate an assertion would not show an object that equals everything. */
  byValue: boolean;
  /** False where the spoiled assertion might hold all the same, as with a helper of the project's own. */
  certain: boolean;
  /** The same assertion on constants that do not meet it. */
  constant?: string;
  /** Set where the test runs no code but its failing statement, so that it tells even if it is red on the base. */
  isolated?: boolean;
}

/** What a language's tests look like. */
export interface TestSyntax {
  tests(source: Source): DeclaredTest[];
  spoilers(source: Source, body: SyntaxNode): Spoiler[];
  /** Makes the test do this and no more. With no statement, it fails by the standard library's means. */
  reducedTo(source: Source, body: SyntaxNode, statement?: string): TextEdit;
}

const PLAIN = /^(?:Block|Body|Script|ExpressionStatement|ExprStatement|AwaitExpression|ReturnStatement)$/;
const WAY_OUT = /\b(?:return|continue|break|[sS]kip\w*|xfail|todo|exit)\b/;
const ITERATES = /\b(?:for|entries|items|keys|values|zip|range|enumerate|iter)\s*\(/g;

/** Whether a test that passes must have run this node: it lies in no branch, handler or callback, and after no way out. */
export function isAlwaysReached(source: Source, body: SyntaxNode, node: SyntaxNode): boolean {
  const between = ancestorsOf(node).filter(({ from, to }) => from >= body.from && to <= body.to);
  const before = source.text.slice(body.from, node.from).replace(/return\s+$/, '');
  return !WAY_OUT.test(before) && between.every((one) => PLAIN.test(one.name) || isLoopOverCases(source, one));
}

/** A loop over what the code under test gives may rightly be empty. */
function isLoopOverCases(source: Source, loop: SyntaxNode): boolean {
  if (!/^For(?:Statement|Expression)$/.test(loop.name) || !loop.lastChild) return false;
  const header = source.text.slice(loop.from, loop.lastChild.from).replace(ITERATES, '');
  if (/\w\(/.test(header)) return false;
  const list = /\b(?:in|of|range)\s+(\w+)\W*$/.exec(header)?.[1];
  const isWrittenOut = list !== undefined && new RegExp(`\\b${list} = [[(]\\s*[^\\s\\])]`).test(source.text);
  return isWrittenOut || /\b(?:in|of|range)\s+[[(]|case|test|table|example|sample|pair/i.test(header);
}

/** What may give the same value for another literal, as `void 0` and `['a'].length` do. */
const COMPUTED = /^(?:VariableName|(?:Call|Binary|Conditional|Member)Expression|Spread|void|typeof|LogicOp|not)$/;

/** The two sides of an equality that must hold for this condition to: `a` and `b` in `(ok && a == b)`. */
export function equalSides(source: Source, condition: SyntaxNode): SyntaxNode[] | undefined {
  const [left, middle, right] = childrenOf(condition).filter(({ name }) => !name.endsWith('Comment'));
  if (!left || !middle || !right) return undefined;
  if (condition.name === 'ParenthesizedExpression') return equalSides(source, middle);
  const operator = condition.name === 'BinaryExpression' ? textAt(source, middle) : '';
  if (/^(?:&&|and)$/.test(operator)) return equalSides(source, right) ?? equalSides(source, left);
  return /^===?$/.test(operator) ? [left, right] : undefined;
}

/** For a language that compares values of any two types. `standIn` is an expression that equals nothing. */
export function spoiledComparison(source: Source, sides: SyntaxNode[], standIn: string): TextEdit[] {
  const weight = (side: SyntaxNode): number =>
    findAll(side, COMPUTED).length === 0
      ? 0
      : /\(/.test(textAt(source, side))
        ? 2
        : /expect|want/i.test(textAt(source, side))
          ? 0.5
          : 1;
  const expected = sides.toReversed().sort((a, b) => weight(a) - weight(b))[0] as SyntaxNode;
  return [(weight(expected) === 0 && lastLiteralChanged(source, [expected])) || replacing(expected, standIn)];
}

/** What stands between a call's brackets. */
export function argumentsOf(call: SyntaxNode): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  for (let child = call.lastChild?.firstChild; child; child = child.nextSibling) {
    if (!/^[(),]$|Comment$/.test(child.name)) found.push(child);
  }
  return found;
}

export function calleeOf(source: Source, call: SyntaxNode): string {
  return call.firstChild ? textAt(source, call.firstChild).replace(/\s+/g, '') : '';
}
