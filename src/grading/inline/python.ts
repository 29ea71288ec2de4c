import { applyEdits, inserting, replacing, type TextEdit } from '../syntax/code.js';
import { childrenOf, parseSource, type Source, type SyntaxNode, textAt } from '../syntax/parse.js';

/** A module, class or function in which doctest looks for examples. */
interface Definition {
  /** As doctest names it below the module: `Cart.total`, or '' for the module itself. */
  name: string;
  /** Its docstring with the quotes, or '' where it has none. */
  literal: string;
  /** Where that docstring starts, or would. */
  from: number;
}

interface Outline {
  definitions: Definition[];
  /** The names outside all functions, each below its class. */
  names: Set<string>;
}

/** By the name of their definition, which overloads, setters and branches of an `if` share. */
type Doctests = Map<string, string[]>;

const PROMPT = '>>>';

/** `code` with the doctests of `tests` in place of its own. */
export function withDoctests(path: string, code: string, tests: string): Promise<string> {
  return transplant(path, code, tests, (_, donor) => doctestsIn(donor));
}

/** The same, but a doctest follows a definition that `code` renames. */
export function restoreDoctests(path: string, code: string, base: string): Promise<string> {
  return transplant(path, code, base, followingRenames);
}

async function transplant(
  path: string,
  code: string,
  tests: string,
  choose: (target: Outline, donor: Outline) => Doctests,
): Promise<string> {
  if (!code.includes(PROMPT) && !tests.includes(PROMPT)) return code;
  const [target, donor] = [await outlineOf(path, code), await outlineOf(path, tests)];
  if (!donor) return code;
  // Or padding a file would save its tests from being restored.
  if (!target) return doctestsIn(donor).size > 0 ? tests : code;
  const [wanted, own] = [choose(target, donor), doctestsIn(target)];
  const counts = new Map<string, number>();
  const edits = target.definitions.flatMap((definition): TextEdit[] => {
    const { name, literal } = definition;
    const literals = wanted.get(name) ?? [];
    if (!examplesIn(literal) && own.has(name)) return [];
    const index = counts.get(name) ?? 0;
    counts.set(name, index + 1);
    const put = literals[index] ?? literals.at(-1) ?? split(literal).prose;
    return examplesIn(put) === examplesIn(literal) ? [] : [withDocstring(code, definition, put)];
  });
  const standIns = [...wanted].flatMap(([name, literals]) => (counts.has(name) ? [] : standIn(name, literals)));
  return applyEdits(code, edits) + standIns.join('');
}

function withDocstring(text: string, { from, literal }: Definition, put: string): TextEdit {
  if (literal) return replacing({ from, to: from + literal.length }, put);
  const before = text.slice(text.lastIndexOf('\n', from - 1) + 1, from);
  return inserting(from, before.trim() ? `${put}; ` : `${put}\n${before}`);
}

/**
 * Carries the examples of a definition that is not there. doctest names a test by its key among the module's globals.
 * This key reads as `name` but hashes otherwise, so the test keeps its name and no code can see the stand-in.
 */
function standIn(name: string, literals: string[]): string {
  const key = `type("Name", (str,), {"__hash__": object.__hash__})(${JSON.stringify(name)})`;
  return `\n\ndef _doctest():\n    ${literals.at(-1)}\nglobals()[${key}] = globals().pop("_doctest")\n`;
}

/** A definition counts as renamed where it is gone, and a new one has its first example under the new name. */
function followingRenames(target: Outline, donor: Outline): Doctests {
  const [installed, own] = [doctestsIn(donor), doctestsIn(target)];
  const [before, after] = [donor, target].map(({ definitions }) => new Set(definitions.map(({ name }) => name)));
  const fresh = new Map([...own].filter(([name]) => !before?.has(name)));
  const [homes, words] = [new Map<string, string>(), new Map<string, string>()];
  for (const [name, [literal = '']] of installed) {
    if (after?.has(name)) continue;
    const first = /^[ \t]*>>>(.*)/m.exec(examplesIn(literal))?.[1] ?? '';
    const [home] =
      [...fresh].find(([other, [text]]) => text?.includes(reworded(first, renamedWords(name, other)))) ?? [];
    // With no home, its examples still run, but the inventory misses its name.
    homes.set(name, home ?? `_doctest.${name}`);
    if (home === undefined) continue;
    fresh.delete(home);
    // An old name that is still bound may stand for other code, so the examples go on using it.
    for (const [old, now] of renamedWords(name, home, target.names)) words.set(old, now);
  }
  return new Map(
    [...installed].map(([name, literals]) => {
      const home = homes.get(name) ?? name;
      const isKept = (literal: string): boolean =>
        own.get(home)?.some((other) => examplesIn(other) === examplesIn(literal)) ?? false;
      return [home, literals.map((literal) => (isKept(literal) ? literal : reworded(literal, words)))];
    }),
  );
}

/** `Cart.total` and `Basket.total` give `Cart` to `Basket`. */
function renamedWords(old: string, now: string, except = new Set<string>()): Map<string, string> {
  const [olds, nows] = [old.split('.'), now.split('.')];
  return new Map(
    olds.flatMap((word, index) =>
      except.has(olds.slice(0, index + 1).join('.')) ? [] : [[word, nows[index] ?? word] as const],
    ),
  );
}

function reworded(text: string, words: Map<string, string>): string {
  return text.replace(/[\p{L}\p{N}_]+/gu, (word) => words.get(word) ?? word);
}

function doctestsIn({ definitions }: Outline): Doctests {
  const found: Doctests = new Map();
  for (const { name, literal } of definitions)
    if (examplesIn(literal)) found.set(name, [...(found.get(name) ?? []), literal]);
  return found;
}

function examplesIn(literal: string): string {
  return split(literal).examples;
}

/**
 * An example runs from a line that starts with `>>>` to the next blank one. An escape in the prose could add an example
 * or hide one, so its line counts with them, as does the literal's prefix. `prose` is the literal without the examples.
 */
function split(literal: string): { examples: string; prose: string } {
  const [, prefix, quote, body] = /^(\w*)("""|'''|"|')(.*)\2$/s.exec(literal) ?? [];
  if (!body?.includes(PROMPT)) return { examples: '', prose: literal };
  const isRaw = /r/i.test(prefix ?? '');
  let [examples, prose, isExample] = ['', '', false];
  for (const line of body.split(/(?<=\n|\r(?!\n))/)) {
    isExample = /^[ \t]*>>>/.test(line) || (isExample && /[^ \t\r\n]/.test(line));
    if (isExample || (!isRaw && line.includes('\\'))) examples += `${line.replace(/[\r\n]+$/, '')}\n`;
    else prose += line;
  }
  return { examples: examples && `${prefix}\n${examples}`, prose: `${prefix}${quote}${prose}${quote}` };
}

async function outlineOf(path: string, text: string): Promise<Outline | undefined> {
  const source = await parseSource(path, text);
  if (!source) return undefined;
  const outline: Outline = { definitions: [definitionOf(source, '', source.root)], names: new Set() };
  // Python reads names in this normal form.
  const nameOf = (scope: string, node: SyntaxNode): string => scope + textAt(source, node).normalize('NFKC');
  const visit = (within: SyntaxNode, scope: string): void =>
    within.cursor().iterate(({ node }) => {
      if (node.name === 'VariableName') outline.names.add(nameOf(scope, node));
      if (!/^(?:Function|Class)Definition$/.test(node.name)) return true;
      const [id, body] = [node.getChild('VariableName'), node.getChild('Body')];
      if (!id || !body) return false;
      const name = nameOf(scope, id);
      outline.names.add(name);
      outline.definitions.push(definitionOf(source, name, body));
      // doctest does not look within a function.
      if (node.name === 'ClassDefinition') visit(body, `${name}.`);
      return false;
    });
  visit(source.root, '');
  return outline;
}

function definitionOf(source: Source, name: string, body: SyntaxNode): Definition {
  const first = childrenOf(body).find((node) => node.name !== ':' && node.name !== 'Comment');
  const statement = first?.name === 'StatementGroup' ? first.firstChild : first;
  const [string, more] = statement?.name === 'ExpressionStatement' ? childrenOf(statement) : [];
  const literal = string?.name === 'String' && !more ? textAt(source, string) : '';
  return { name, literal, from: first?.from ?? body.from };
}
