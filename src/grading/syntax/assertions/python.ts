import { inserting, replacing, type TextEdit, trimmed } from '../code.js';
import { childrenOf, findAll, type Source, type SyntaxNode, textAt } from '../parse.js';
import {
  argumentsOf,
  calleeOf,
  type DeclaredTest,
  equalSides,
  type Spoiler,
  spoiledComparison,
  type TestSyntax,
} from './assertion.js';

const STANDARD_FAILURE = "__import__('unittest').TestCase().assertEqual(7, 3)";

/** For unittest's other assertions, arguments that do not meet them. */
const UNMET: Record<string, string> = {
  'self.assertNotEqual': '(7, 7)',
  'self.assertIsNot': '(None, None)',
  'self.assertIsNone': '(7)',
  'self.assertIsNotNone': '(None)',
  'self.assertIn': '(7, [])',
  'self.assertNotIn': '(7, [7])',
  'self.assertIsInstance': '(7, str)',
  'self.assertAlmostEqual': '(7, 3)',
  'self.assertCountEqual': '([7], [])',
  'self.assertGreater': '(3, 7)',
  'self.assertGreaterEqual': '(3, 7)',
  'self.assertLess': '(7, 3)',
  'self.assertLessEqual': '(7, 3)',
  'self.assertRegex': "('a', 'b')",
};

export const PYTHON: TestSyntax = { tests, spoilers, reducedTo };

/** A file that declares none is a test by itself. */
function tests(source: Source): DeclaredTest[] {
  const declared = findAll(source.root, /^FunctionDefinition$/).flatMap((node): DeclaredTest[] => {
    const [name, body] = [node.getChild('VariableName'), node.getChild('Body')];
    return name && body && textAt(source, name).startsWith('test') ? [{ name: textAt(source, name), body }] : [];
  });
  return declared.length > 0 ? declared : [{ name: source.path, body: source.root }];
}

function reducedTo(source: Source, body: SyntaxNode, statement = STANDARD_FAILURE): TextEdit {
  return replacing(trimmed(source, body), `: ${statement}`);
}

function spoilers(source: Source, body: SyntaxNode): Spoiler[] {
  return findAll(body, /^(?:AssertStatement|CallExpression)$/).flatMap((node): Spoiler[] => {
    const isStatement = node.name === 'AssertStatement';
    const kind = isStatement ? 'assert' : calleeOf(source, node);
    const [first, second] = isStatement ? childrenOf(node).slice(1) : argumentsOf(node);
    const constant = isStatement ? 'assert 7 == 3' : /Equals?$/.test(kind) ? `${kind}(7, 3)` : undefined;
    const spoiler = (edits: TextEdit[], byValue: boolean): Spoiler[] => [
      { node, kind, edits, byValue, certain: true, constant },
    ];
    const compared = (sides: SyntaxNode[]): Spoiler[] => spoiler(spoiledComparison(source, sides, "'q'"), true);
    if (!first) return [];
    const unmet = Object.hasOwn(UNMET, kind) && kind + UNMET[kind];
    if (unmet) return [{ node, kind, edits: [replacing(node, unmet)], byValue: false, certain: true, constant: unmet }];
    if (isStatement || /^self\.assert(?:True|False)$/.test(kind)) {
      const sides = !kind.endsWith('False') && equalSides(source, first);
      return sides ? compared(sides) : spoiler([inserting(first.from, 'not ('), inserting(first.to, ')')], false);
    }
    const compares = /^self\.assert(?:Is|(?:List|Dict|Set|Tuple|Sequence|MultiLine)?Equals?)$/.test(kind);
    return compares && second && second.name !== 'AssignOp' ? compared([first, second]) : [];
  });
}
