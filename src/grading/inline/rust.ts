import type { Policy } from '../../model/formats.js';
import { hasRules } from '../paths.js';
import { childrenOf, findAll, parseSource, type Source, type SyntaxNode, textAt } from '../syntax/parse.js';

interface Span {
  from: number;
  to: number;
}

/** An item of a Rust file, with the space and comments before it. The `//!` comments of a module count as one. */
interface Item extends Span {
  /** The same in each version of the file: `/ImplItem Cart/FunctionItem total#1`. */
  key: string;
  parent: string;
  name: string;
  isTest: boolean;
  /** Its `#[cfg(…)]` attributes, and those of the items around it. */
  conditions: string[];
  /** The fenced examples of its documentation that are run. */
  examples: Span[];
}

interface Outline {
  text: string;
  items: Item[];
  /** For the file, which is '', and for each module, trait and `impl`: where its last item ends. */
  ends: Map<string, number>;
}

const ONLY_IN_TESTS = String.raw`cfg\((?:all\((?:[^()]*,|not\([^()]*\),)?)?(?:doc)?test[,)]`;
const TEST_ATTRIBUTE = new RegExp(
  String.raw`^#!?\[(?:${ONLY_IN_TESTS}|(?:\w+::)*(?:(?:\w+_|rs)?test|test_case|bench)[(\]])`,
);
/** As `proptest!` is. A macro that starts otherwise may hold code as well. */
const TEST_MACRO = /^[\w:]+!\s*[{(]\s*(?:(?:\/\/|#!\[)[^\n]*\n\s*)*#\[test\]/;
const EXAMPLE = /(\/\/[/!])(?<=^[ \t]*\/\/.)[ \t]*(`{3,}|~{3,})(.*)\r?\n(?:[^\n]*\n)*?[ \t]*\1[ \t]*\2.*/gm;
/** With any other word after the fence, rustdoc does not run the block. */
const RUN_BY_RUSTDOC = /^(?:[\s,]|rust|should_panic|no_run|compile_fail|test_harness|edition\d+|E\d+|ignore-[\w-]+)*$/;

/**
 * `code` with the inline tests of `tests` in place of its own: items under `#[cfg(test)]` or `#[test]`,
 * macros that hold tests, and doc tests. What lies within a function or a type is code.
 */
export async function withRustTests(policy: Policy, path: string, code: string, tests: string): Promise<string> {
  const withBlocks = hasRules(policy, 4);
  const [target, donor] = [await outlineOf(path, code, withBlocks), await outlineOf(path, tests, withBlocks)];
  if (!donor) return code;
  // Or padding a file would save its tests from being restored.
  if (!target) return testsIn(donor) ? tests : code;
  if (testsIn(target) === testsIn(donor)) return code;
  let [text, done] = ['', 0];
  // The sort is stable, so what is added at a place comes before what is removed there.
  for (const { from, to, put } of [...additions(target, donor), ...removals(target)].sort((a, b) => a.from - b.from)) {
    text += code.slice(done, from) + put;
    done = Math.max(done, to);
  }
  return (text + code.slice(done)).replace(/^\n+/, '');
}

/** Whether a Rust file has a `mod NAME;` that only tests see. */
export async function declaresTestModule(path: string, text: string, name: string): Promise<boolean> {
  const outline = text.includes(`mod ${name}`) ? await outlineOf(path, text) : undefined;
  return outline?.items.some((item) => item.isTest && item.key === `/ModItem ${name}#1`) ?? false;
}

type Splice = Span & { put: string };

/** An example leaves its comment's mark behind, since a crate may deny `missing_docs`. */
function removals({ text, items }: Outline): Splice[] {
  return items.flatMap((item) =>
    item.isTest
      ? [{ ...item, put: '' }]
      : item.examples.map(({ from, to }) => ({ from: from + 3, to, put: text[from + 1] === '*' ? ' */' : '' })),
  );
}

/** Macros are in scope only below their definition, so a test goes before the item that followed it. */
function additions(target: Outline, donor: Outline): Splice[] {
  const places = new Map(target.items.map((item) => [item.key, item]));
  const before = new Map(target.ends);
  const added: Splice[] = [];
  const insert = (at: number | undefined, put: string): unknown =>
    at !== undefined && added.push({ from: at, to: at, put });
  for (const item of donor.items.toReversed()) {
    const place = places.get(item.key);
    if (place && item.name !== '!') before.set(item.parent, place.from);
    const own = donor.text.slice(item.from, item.to);
    if (item.isTest) insert(before.get(item.parent), /^\r?\n/.test(own) ? own : `\n${own}`);
    if (item.examples.length === 0) continue;
    const examples = item.examples.map(({ from, to }) => donor.text.slice(from, to));
    if (place && !place.isTest) {
      const space = /^\s*/.exec(target.text.slice(place.from, place.to))?.[0] ?? '';
      const indent = space.slice(space.lastIndexOf('\n') + 1);
      insert(place.from + space.length, examples.map((example) => `${example}\n${indent}`).join(''));
    } else if (item.name !== '!') {
      // The item is not there, so a stand-in carries its examples, under its name where that is free.
      const carrier = item.parent === '' && /^\w+$/.test(item.name) ? `mod ${item.name} {}` : 'const _: () = ();';
      insert(target.ends.get(''), ['\n', ...examples, ...item.conditions, '#[cfg(doctest)]', carrier].join('\n'));
    }
  }
  return added.reverse();
}

function testsIn({ text, items }: Outline): string {
  return items
    .flatMap((item) =>
      (item.isTest ? [item] : item.examples).map(({ from, to }) => item.key + text.slice(from, to).trim()),
    )
    .sort()
    .join('\0');
}

/** `withBlocks`: a block doc comment that holds a fence counts as one example, prose and all. */
async function outlineOf(path: string, text: string, withBlocks = false): Promise<Outline | undefined> {
  const source = await parseSource(path, text);
  if (!source) return undefined;
  const outline: Outline = { text, items: [], ends: new Map() };
  const counts = new Map<string, number>();
  const blocks = (withBlocks ? findAll(source.root, /^BlockComment$/) : [])
    .filter((node) => /^\/\*(?:!|\*(?!\*)).*(?:```|~~~)/s.test(textAt(source, node)))
    .map(({ from, to }) => ({ from, to }));
  const marksTest = (node: SyntaxNode): boolean => TEST_ATTRIBUTE.test(textAt(source, node).replace(/\s/g, ''));
  const visit = (list: SyntaxNode, parent: string, start: number, outer: string[]): void => {
    const nodes = childrenOf(list).filter(({ name }) => name !== '{' && name !== '}');
    const isInner = (node: SyntaxNode): boolean =>
      node.name === 'InnerAttribute' || /^\/[/*]!/.test(textAt(source, node));
    const allTests = list.getChildren('InnerAttribute').some(marksTest);
    let from = start;
    const note = (label: string, name: string, head: number, to: number, isTest: boolean, conditions = outer): void => {
      const count = (counts.get(label) ?? 0) + 1;
      counts.set(label, count);
      const examples = isTest ? [] : examplesIn(text, from, head, blocks);
      outline.items.push({ key: `${label}#${count}`, parent, name, isTest, conditions, examples, from, to });
      from = to;
    };
    const innerEnd = nodes.findLast(isInner)?.to ?? start;
    note(`${parent}/!`, '!', innerEnd, innerEnd, false);
    for (const node of nodes) {
      if (node.from < innerEnd || node.name.endsWith('Comment')) continue;
      const item = (node.name === 'AttributeItem' && node.lastChild) || node;
      const holdsTests = TEST_MACRO.test(textAt(source, item));
      const isTest = allTests || holdsTests || node.getChildren('Attribute').some(marksTest);
      const name = nameOf(source, item);
      const label = `${parent}/${item.name} ${name}`;
      const attributes = node.getChildren('Attribute').map((attribute) => textAt(source, attribute));
      const conditions = [...outer, ...attributes.filter((attribute) => /^#\[\s*cfg\s*\(/.test(attribute))];
      note(label, name, item.from, node.to, isTest, conditions);
      const body = item.getChild('DeclarationList');
      if (body && !isTest) visit(body, label, body.from + 1, conditions);
    }
    outline.ends.set(parent, from);
  };
  visit(source.root, '', 0, []);
  return outline;
}

/** An `impl` goes by its trait and type, whatever their parameters. */
function nameOf(source: Source, item: SyntaxNode): string {
  const parts = childrenOf(item);
  if (item.name === 'ImplItem') {
    const types = parts.filter(({ name }) => /Type(?:Identifier)?$/.test(name));
    return types.map((type) => textAt(source, type).split('<', 1)[0]).join(' for ');
  }
  const name = parts.find((part) => part.name.endsWith('Identifier'));
  return name ? textAt(source, name) : '';
}

function examplesIn(text: string, from: number, to: number, blocks: Span[]): Span[] {
  const own = blocks.filter((block) => from <= block.from && block.to <= to);
  const fenced = [...text.slice(from, to).matchAll(EXAMPLE)]
    .filter(([, , , words = '']) => RUN_BY_RUSTDOC.test(words.slice(0, 200)))
    .map(({ 0: block, index }) => ({ from: from + index, to: from + index + block.length }));
  return [...own, ...fenced.filter((one) => !own.some((block) => block.from < one.to && one.from < block.to))];
}
