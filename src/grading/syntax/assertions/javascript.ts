import { bodyOf, inserting, LITERAL, MATCHES_NOTHING, replacing, type TextEdit } from '../code.js';
import { findAll, isTypeScript, type Source, type SyntaxNode, textAt } from '../parse.js';
import {
  argumentsOf,
  calleeOf,
  type DeclaredTest,
  equalSides,
  type Spoiler,
  spoiledComparison,
  type TestSyntax,
  WILDCARD,
} from './assertion.js';

const DECLARES = /(?:^|\.)(?:test|it|specify)(?:\.(?:concurrent|serial))?(?:\.each[(`].*)?$|^require\(.node:test.\)$/;
const EQUALS = /^(?:(?:deep)?(?:strict)?equals?|is|same|strictSame)$/i;
const DIFFERS = /^not(?:(?:deep)?(?:strict)?equal|same)?$/i;
const EXPECTS = /^(?:toBe|toEqual|toStrictEqual|toHaveLength|equals?|eql|eq)$/;
/** Node's and chai's `assert`, and the argument of a test in tape, tap and ava. */
const ASSERTER = /^(?:(?:t\.)?assert(?:\.strict)?|strict|t|require\(.(?:node:)?assert(?:\/strict)?.\))?$/;

/** Fails unless one of Node's assertions is muted. It is a string, so that no compiler asks for Node's types. */
const STANDARD_FAILURE =
  `if (Function("return ['ok', 'equal', 'strictEqual', 'deepEqual', 'deepStrictEqual'].every((name) => ` +
  `{ try { process.getBuiltinModule('assert')[name](0, 1); } catch { return true; } })")()) throw new Error()`;

export const JAVASCRIPT: TestSyntax = { tests, spoilers, reducedTo };

/** Those that hold no other test. A file that declares none is a test by itself. */
function tests(source: Source): DeclaredTest[] {
  const declared = findAll(source.root, /^CallExpression$/).flatMap((call): DeclaredTest[] => {
    const [title, ...rest] = DECLARES.test(calleeOf(source, call)) ? argumentsOf(call) : [];
    const body = rest.map((argument) => bodyOf(source, argument)).find(Boolean);
    return title && body ? [{ name: nameOf(source, title, /\.each/.test(calleeOf(source, call))), body }] : [];
  });
  if (declared.length === 0) return [{ name: source.path, body: source.root }];
  return declared.filter(({ body }, index) => (declared[index + 1]?.body.from ?? body.to) >= body.to);
}

function nameOf(source: Source, title: SyntaxNode, isFormat: boolean): string {
  if (title.name === 'BinaryExpression') {
    return [title.firstChild, title.lastChild].map((part) => nameOf(source, part as SyntaxNode, isFormat)).join('');
  }
  if (!/String$/.test(title.name)) return WILDCARD;
  const text = textAt(source, title)
    .slice(1, -1)
    .replace(/\\(['"`\\])/g, '$1')
    .replace(/\$\{.*\}|\\.\w*/gs, WILDCARD);
  return isFormat ? text.replace(/%\S|\$[\w.#]+/g, WILDCARD) : text;
}

/** The rest stays in place, since a compiler may refuse an import that is not used, or code that is never reached. */
function reducedTo(_: Source, body: SyntaxNode, statement = STANDARD_FAILURE): TextEdit {
  return body.name === 'Block'
    ? inserting(body.from + 1, ` ${statement}; if (Date.now()) return;`)
    : replacing(body, `{ ${statement}; }`);
}

/** Undefined for an assertion that takes no plain values. */
function onConstants(callee: string, name: string, first: SyntaxNode | undefined): string | undefined {
  if (callee.startsWith('expect('))
    return EXPECTS.test(name)
      ? `expect(7)${callee.slice(callee.lastIndexOf(')') + 1).replace(/\.(?:resolves|rejects|eventually)/, '')}(3)`
      : undefined;
  if (/^(?:assert|ok|true|truthy)$/.test(name)) return `${callee}(Date.now() < 0)`;
  // A helper that is handed a result does not itself call the code under test.
  const isHelper = /^(?:assert|expect)/.test(callee) && callee === name && first?.name === 'CallExpression';
  return EQUALS.test(name) || isHelper ? `${callee}(Date.now(), 3)` : undefined;
}

function spoilers(source: Source, body: SyntaxNode): Spoiler[] {
  const standIn = isTypeScript(source.path) ? "('q' as never)" : "'q'";
  return findAll(body, /^CallExpression$/).flatMap((node): Spoiler[] => {
    const callee = calleeOf(source, node);
    const args = argumentsOf(node);
    const [first, second] = args;
    const name = /\w*$/.exec(callee)?.[0] ?? '';
    const owner = callee.slice(0, Math.max(0, callee.length - name.length - 1));
    const spoiler = (edits: TextEdit[], byValue: boolean, certain = true): Spoiler[] => [
      { node, kind: name, edits, byValue, certain, constant: onConstants(callee, name, first) },
    ];
    const compared = (sides: SyntaxNode[], certain = true): Spoiler[] =>
      spoiler(spoiledComparison(source, sides, standIn), true, certain);
    if (node.parent?.name === 'MemberExpression') return [];
    // The arguments stay, since a compiler may refuse a name that is not used.
    if (first && second && ASSERTER.test(owner) && DIFFERS.test(name)) {
      const edits = [first, second].flatMap(({ from, to }) => [inserting(from, '['), inserting(to, ', 3][1]')]);
      return [{ node, kind: name, edits, byValue: false, certain: true, constant: `${callee}(3, 3)` }];
    }
    const negation =
      /^expect\(/.test(callee) && /\.not(?=\s*\.to[A-Z]\w*$)/.exec(textAt(source, node.firstChild as SyntaxNode));
    if (negation && !/\.(?:resolves|rejects)\b/.test(callee)) {
      const from = node.from + negation.index;
      return [{ node, kind: name, edits: [replacing({ from, to: from + 4 }, '')], byValue: false, certain: true }];
    }
    if (/\bnot|[a-z]Not/.test(callee.slice(callee.lastIndexOf(')') + 1))) return [];

    if (/^expect\(|\.should\./.test(callee)) {
      // A promise that nothing waits for may fail after its test has passed.
      const certain =
        !/\.(?:resolves|rejects|eventually)\b/.test(callee) || node.parent?.name !== 'ExpressionStatement';
      if (first && EXPECTS.test(name)) return compared([first], certain);
      const matcher = node.firstChild?.lastChild;
      return matcher && /^to[A-Z]/.test(name) ? spoiler([inserting(matcher.from, 'not.')], false, certain) : [];
    }
    if (first && ASSERTER.test(owner)) {
      if (second && EQUALS.test(name)) return compared([first, second]);
      if (/^(?:assert|ok|true|truthy)$/.test(name)) {
        const sides = equalSides(source, first);
        return sides ? compared(sides) : spoiler([inserting(first.from, '!('), inserting(first.to, ')')], false);
      }
      if (name === 'throws') return spoiler([replacing(first, '() => {}')], false);
      if (name === 'rejects' && node.parent?.name !== 'ExpressionStatement')
        return spoiler([replacing(first, 'async () => {}')], false);
      if (name === 'match' && second?.name === 'RegExp') return spoiler([replacing(second, MATCHES_NOTHING)], true);
    }
    // A helper of the project's own, or supertest's `.expect(200)`.
    const last = args.at(-1);
    return last && LITERAL.test(last.name) && /assert|expect|check|equal|verify/i.test(name)
      ? compared([last], false)
      : [];
  });
}
