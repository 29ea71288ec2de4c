import { type Edit, treeOf } from '../../git/objects.js';
import type { Policy } from '../../model/formats.js';
import type { JudgeContext } from '../context.js';
import { withInlineTests } from '../inline-tests.js';
import { undo } from '../restore.js';
import {
  ancestorsOf,
  applyEdits,
  changedLiteral,
  essenceOf,
  functionBodies,
  isInlineTest,
  LITERAL,
  replacing,
  type TextEdit,
  trimmed,
} from '../syntax/code.js';
import { type ExitKind, endingOnEntry } from '../syntax/mutations.js';
import { findAll, parseSource, type Source, type SyntaxNode, textAt } from '../syntax/parse.js';
import { addedRanges, type CodeFile } from './code-change.js';
import { type Green, onBaseCode, variantOf, variantPlan, verdictsOf } from './variant.js';

/** Whether the change adds a file, a name or a signature: something that a test could lack in order to load. */
export async function addsSource(policy: Policy, files: CodeFile[]): Promise<boolean> {
  const outline = async (path: string, text: string): Promise<string | undefined> => {
    const source = await parseSource(path, await withInlineTests(policy, path, text, ''));
    return source && essenceOf(source, functionBodies(source));
  };
  for (const { path, before, after, older, newer, source } of files) {
    if (!after) continue;
    const isNew = !before && newer.trim() !== '';
    if (isNew || !source || (await outline(path, older)) !== (await outline(path, newer))) return true;
  }
  return false;
}

/**
 * Whether these tests show only that something new exists, as `assert.ok(fn)` does: they pass although each new function
 * ends the process, each new value is another, and the other functions and files are the base's.
 */
export async function callNoChangedCode(
  judging: JudgeContext,
  green: Green,
  files: CodeFile[],
  tests: string[],
): Promise<boolean> {
  let red: string | undefined;
  // A test may run the function in another process, and expect that one to fail.
  for (const ending of ['failure', 'success'] as const) {
    const edits = await disablingEdits(judging.policy, files, ending);
    if (!edits) return false;
    const commit = await variantOf(judging, green.plan.commit, edits);
    red ??= await treeOf(judging.repository, await onBaseCode(judging, green.plan.commit));
    if ((await treeOf(judging.repository, commit)) === red) return false;
    const plan = variantPlan(green, `uncalled-${ending}`, 'uncalled', commit);
    const run = await judging.obtain({ ...plan, setupFrom: commit, with_checks: [] });
    const { passed } = await verdictsOf(judging, run);
    // Vitest reports a test whose process died as passed, and only its exit status tells.
    const endsAlike = run.suites.every(
      ({ format, exit_code }, index) => format === 'exit-code' || exit_code === green.run.suites[index]?.exit_code,
    );
    if (!endsAlike || !tests.every((id) => passed.has(id))) return false;
  }
  return true;
}

/** Undefined where a part of the change would stay at work. */
async function disablingEdits(policy: Policy, files: CodeFile[], ending: ExitKind): Promise<Edit[] | undefined> {
  const edits: Edit[] = [];
  let addsFunction = false;
  for (const file of files) {
    const { path, after, older, newer, source } = file;
    if (!after || !source) {
      edits.push(undo(file));
      continue;
    }
    const was = (await parseSource(path, await withInlineTests(policy, path, older, ''))) as Source;
    const disabling = dropsAName(source, was) ? undefined : disabled(source, was, addedRanges(file), ending);
    if (!disabling) return undefined;
    addsFunction ||= bodiesOf(source).length > bodiesOf(was).length;
    // A doctest lies in the body that is disabled, and must still run.
    const code = applyEdits(newer, disabling);
    const content = source.language === 'python' ? await withInlineTests(policy, path, code, newer) : code;
    edits.push({ path, content, mode: after.mode });
  }
  // An import, an export or a type can be all that a true change consists of.
  return addsFunction || !files.some(({ after, source }) => after && source) ? edits : undefined;
}

/** Whether code outside the functions uses some name less often, as when `price = net` becomes `price = gross`. */
function dropsAName(source: Source, was: Source): boolean {
  const counts = new Map<string, number>();
  const count = (one: Source, step: number): void => {
    const bodies = new Set(functionBodies(one).map(({ from, to }) => `${from} ${to}`));
    one.root.cursor().iterate(({ node, name, from, to }) => {
      if (bodies.has(`${from} ${to}`)) return false;
      const text = /^(?:VariableName|PropertyName|Identifier)$/.test(name) && textAt(one, node);
      return void (text && counts.set(text, (counts.get(text) ?? 0) + step));
    });
  };
  count(source, 1);
  count(was, -1);
  return [...counts.values()].some((difference) => difference < 0);
}

/** Undefined where a new value cannot be changed. */
function disabled(
  source: Source,
  was: Source,
  ranges: { from: number; to: number }[],
  ending: ExitKind,
): TextEdit[] | undefined {
  const isChanged = (node: SyntaxNode): boolean => {
    const { from, to } = trimmed(source, node);
    return ranges.some((range) => range.from < to && from < range.to);
  };
  const bodies = bodiesOf(source);
  const isValue = (node: SyntaxNode): boolean =>
    isChanged(node) &&
    !bodies.some(({ from, to }) => from <= node.from && node.to <= to) &&
    !isInlineTest(source, node) &&
    !isWiring(source, node);
  const values = [...findAll(source.root, LITERAL), ...findAll(source.root, /^LambdaExpression$/)].filter(isValue);
  const others = values.flatMap((node) => changedLiteral(source, node) ?? []);
  if (others.length < values.length) return undefined;

  const earlier = new Map<string, string | undefined>();
  for (const body of bodiesOf(was)) {
    const head = headOf(was, body);
    earlier.set(head, earlier.has(head) ? undefined : textAt(was, trimmed(was, body)));
  }
  const undone = (body: SyntaxNode): TextEdit => {
    const text = earlier.get(headOf(source, body));
    return text === undefined ? endingOnEntry(source, body, ending) : replacing(trimmed(source, body), text);
  };
  return [...others, ...bodies.filter(isChanged).map(undone)];
}

function bodiesOf(source: Source): SyntaxNode[] {
  return functionBodies(source).filter((body) => !isInlineTest(source, body));
}

/** From the start of a function's first line to its body, which holds its name however it is declared. */
function headOf({ text }: Source, body: SyntaxNode): string {
  return text.slice(text.lastIndexOf('\n', body.parent?.from) + 1, body.from);
}

/** A string that names a module, or is a statement by itself, as a docstring and "use strict" are. */
function isWiring(source: Source, node: SyntaxNode): boolean {
  const [parent, above] = ancestorsOf(node);
  if (node.name !== 'String' || !parent) return false;
  return (
    /^(?:Import|Export|ExpressionStatement)/.test(parent.name) ||
    (above !== undefined && textAt(source, above).startsWith('require('))
  );
}
