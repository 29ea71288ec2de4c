import { argumentsOf, calleeOf } from './assertions/assertion.js';
import { ancestorsOf, applyEdits, bodyOf, inserting, type TextEdit } from './code.js';
import { findAll, type Source, type SyntaxNode, textAt } from './parse.js';

/** A test or a group of tests, and the edit that keeps the runner from seeing it. */
interface Declaration {
  node: SyntaxNode;
  hide?: TextEdit;
}

/** No compiler knows this to be false. */
const NEVER = 'Date.now() < 0 && ';
const JAVASCRIPT_DECLARES = /^(?:\w+\.)?(?:test|it|specify|describe|suite|context)\b/;

/**
 * The file with only those tests whose text `isWanted`, and how many they are. The others stay in the
 * text, since a compiler may refuse an import that nothing uses, and every line keeps its number.
 */
export function withOnlyTests(source: Source, isWanted: (text: string) => boolean): { text: string; kept: number } {
  const all = source.language === 'javascript' ? calls(source) : functions(source);
  // They are in the order of the text, so a group is followed by what it holds.
  const tests = all.filter(({ node }, index) => (all[index + 1]?.node.from ?? node.to) >= node.to);
  const kept = tests.filter(({ node }) => isWanted(textAt(source, node).trimEnd()));
  const edits: TextEdit[] = [];
  let hiddenTo = 0;
  for (const { node, hide } of all) {
    if (!hide || node.from < hiddenTo || kept.some((test) => node.from <= test.node.from && test.node.to <= node.to))
      continue;
    edits.push(hide);
    hiddenTo = node.to;
  }
  return { text: applyEdits(source.text, edits), kept: kept.length };
}

/** Whether `withOnlyTests` has hidden the call around this position. A function that it renamed is no test to begin with. */
export function isHiddenAt({ root, text }: Source, position: number): boolean {
  return ancestorsOf(root.resolveInner(position, 1)).some(
    ({ name, from }) => name === 'ExpressionStatement' && text.startsWith(NEVER, from),
  );
}

function calls(source: Source): Declaration[] {
  return findAll(source.root, /^ExpressionStatement$/).flatMap((node): Declaration[] => {
    const call = node.getChild('CallExpression');
    const declares = call && JAVASCRIPT_DECLARES.test(calleeOf(source, call));
    return declares && argumentsOf(call).some((argument) => bodyOf(source, argument))
      ? [{ node, hide: inserting(node.from, NEVER) }]
      : [];
  });
}

/** Python's and Go's runners find tests by their names. A name that is also used is a helper's or a fixture's. */
function functions(source: Source): Declaration[] {
  const uses = new Map<string, number>();
  for (const [, declares, name = ''] of source.text.matchAll(/\b(def |func )?([Tt]est\w*)/g))
    uses.set(name, (uses.get(name) ?? 0) + (declares ? 0 : 1));
  let end = 0;
  return findAll(source.root, /^(?:FunctionDefinition|FunctionDecl)$/).flatMap((definition): Declaration[] => {
    const name = definition.getChild('VariableName') ?? definition.getChild('DefName');
    const text = name ? textAt(source, name) : '';
    if (!name || definition.from < end || !/^(?:test|Test(?!Main$))/.test(text)) return [];
    end = definition.to;
    const node = definition.parent?.name === 'DecoratedStatement' ? definition.parent : definition;
    return [{ node, hide: uses.get(text) ? undefined : inserting(name.from, '_') }];
  });
}
