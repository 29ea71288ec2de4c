import { changedLiteral, inserting, lastLiteralChanged, type TextEdit } from '../code.js';
import { childrenOf, findAll, type Source, type SyntaxNode, textAt } from '../parse.js';
import { argumentsOf, calleeOf, type DeclaredTest, type Spoiler, type TestSyntax } from './assertion.js';

const TEST = /^func (Test\w*)\(([a-zA-Z]\w*) \*testing\.T\)/;

export const GO: TestSyntax = { tests, spoilers, reducedTo };

function tests(source: Source): DeclaredTest[] {
  return source.root.getChildren('FunctionDecl').flatMap((node): DeclaredTest[] => {
    const [name, body] = [TEST.exec(textAt(source, node))?.[1], node.getChild('Block')];
    return name && body ? [{ name, body }] : [];
  });
}

function reducedTo(source: Source, body: SyntaxNode): TextEdit {
  return inserting(body.from + 1, ` ${TEST.exec(textAt(source, body.parent as SyntaxNode))?.[2]}.FailNow();`);
}

function spoilers(source: Source, body: SyntaxNode): Spoiler[] {
  return findAll(body, /^(?:IfStatement|CallExpr)$/).flatMap((node): Spoiler[] => {
    const edit = node.name === 'IfStatement' ? spoiledCondition(source, node) : spoiledTestify(source, node);
    return edit ? [{ node, kind: 'Fail', edits: [edit], byValue: true, certain: true }] : [];
  });
}

/** `if got != 4 { t.Error(…) }`, or `if !got.Equal(Money{4}) { … }`. */
function spoiledCondition(source: Source, statement: SyntaxNode): TextEdit | undefined {
  const block = statement.getChild('Block');
  const condition = block?.prevSibling;
  if (!block || !condition || !/^\{\s*\w+\.(?:Error|Fatal|Fail)/.test(textAt(source, block))) return undefined;
  const [, operator, right] = childrenOf(condition);
  if (operator && right && textAt(source, operator) === '!=') return changedLiteral(source, right);
  const call = findAll(condition, /^CallExpr$/).find(({ to }) => to === condition.to);
  const negatesEqual = call && /^![\w.()]*Equal$/.test(source.text.slice(condition.from, call.lastChild?.from));
  return negatesEqual ? plainValueChanged(source, argumentsOf(call).at(-1)) : undefined;
}

/** testify takes the expected value first. */
function spoiledTestify(source: Source, call: SyntaxNode): TextEdit | undefined {
  const compares = /^(?:assert|require)\.Equal$/.test(calleeOf(source, call));
  return compares ? plainValueChanged(source, argumentsOf(call)[1]) : undefined;
}

/** A call could give the same result for another argument. */
function plainValueChanged(source: Source, value: SyntaxNode | undefined): TextEdit | undefined {
  return value && findAll(value, /^CallExpr$/).length === 0 ? lastLiteralChanged(source, [value]) : undefined;
}
