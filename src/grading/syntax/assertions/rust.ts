import { inserting, lastLiteralChanged, replacing, type TextEdit } from '../code.js';
import { childrenOf, findAll, type Source, type SyntaxNode, textAt } from '../parse.js';
import { calleeOf, type DeclaredTest, type Spoiler, type TestSyntax } from './assertion.js';

/** Names that keep a literal's value: `Some(4)`, `vec![4]`, `"a".to_string()`. */
const WRAPS = /^(?:[A-Z]\w*|vec|from|new|into|to_string|to_owned|to_vec)$/;

export const RUST: TestSyntax = { tests, spoilers, reducedTo };

/** One that should panic would pass with a spoiled assertion. */
function tests(source: Source): DeclaredTest[] {
  return findAll(source.root, /^FunctionItem$/).flatMap((node): DeclaredTest[] => {
    const attributes = node.parent?.name === 'AttributeItem' ? source.text.slice(node.parent.from, node.from) : '';
    const [name, body] = [node.getChild('BoundIdentifier'), node.getChild('Block')];
    const isTest = /#\[(?:\w+::)?test\b/.test(attributes) && !attributes.includes('should_panic');
    return isTest && name && body ? [{ name: textAt(source, name), body }] : [];
  });
}

function reducedTo(_: Source, body: SyntaxNode, statement = 'panic!()'): TextEdit {
  return inserting(body.from + 1, ` if true { ${statement}; }`);
}

function spoilers(source: Source, body: SyntaxNode): Spoiler[] {
  return findAll(body, /^MacroInvocation$/).flatMap((node): Spoiler[] => {
    const kind = calleeOf(source, node);
    const constant = kind === 'assert' ? 'assert!(false)' : 'assert_eq!(7, 3)';
    const spoiler = (edits: TextEdit[], byValue: boolean): Spoiler[] => [
      { node, kind, edits, byValue, certain: true, constant },
    ];
    const [first = [], second = []] = macroArguments(node);
    const [start, end] = [first[0], first.at(-1)];
    if (!start || !end) return [];
    if (kind === 'assert') return spoiler([inserting(start.from, '!('), inserting(end.to, ')')], false);
    if (kind !== 'assert_eq') return [];
    const isValue = (tokens: SyntaxNode[]): boolean =>
      tokens
        .flatMap((token) => findAll(token, /^(?:Identifier|ArithOp)$/))
        .every((name) => WRAPS.test(textAt(source, name)));
    const edit = lastLiteralChanged(source, [second, first].find(isValue) ?? []);
    return edit ? spoiler([edit], true) : spoiler([replacing(node.firstChild as SyntaxNode, 'assert_ne')], false);
  });
}

/** A macro's arguments are only tokens. */
function macroArguments(macro: SyntaxNode): SyntaxNode[][] {
  const found: SyntaxNode[][] = [[]];
  for (const token of macro.getChildren('ParenthesizedTokens').flatMap(childrenOf).slice(1, -1)) {
    if (token.name === ',') found.push([]);
    else found.at(-1)?.push(token);
  }
  return found;
}
