import type { Edit } from '../../git/objects.js';
import type { JudgeContext } from '../context.js';
import { withInlineTests } from '../inline-tests.js';
import { ancestorsOf, applyEdits, essenceOf, functionBodies, isInlineTest, LITERAL, trimmed } from '../syntax/code.js';
import { endingOnEntry } from '../syntax/mutations.js';
import { findAll, parseSource, type Source, type SyntaxNode, textAt } from '../syntax/parse.js';
import { addedRanges, type CodeFile } from './code-change.js';
import { type Green, variantOf, variantPlan, verdictsOf } from './variant.js';

/** Whether the change adds a file, a name or a signature: something that a test could lack in order to load. */
export async function addsSource(files: CodeFile[]): Promise<boolean> {
  const outline = async (path: string, text: string): Promise<string | undefined> => {
    const source = await parseSource(path, await withInlineTests(path, text, ''));
    return source && essenceOf(source, functionBodies(source));
  };
  for (const { path, before, after, older, newer, source } of files) {
    if (after && (!before || !source || (await outline(path, older)) !== (await outline(path, newer)))) return true;
  }
  return false;
}

/**
 * Whether these tests show only that a new function exists, as `assert.ok(fn)` does: they pass although every changed
 * function ends the process. That tells nothing where the change also brings data or types, and is then not tried.
 */
export async function callNoChangedCode(
  judging: JudgeContext,
  green: Green,
  files: CodeFile[],
  tests: string[],
): Promise<boolean> {
  const edits: Edit[] = [];
  let addsFunction = false;
  for (const file of files) {
    const { path, after, older, newer } = file;
    if (!after || !file.source) return false;
    const source: Source = file.source;
    const ranges = addedRanges(file);
    const isChanged = (node: SyntaxNode): boolean => {
      const { from, to } = trimmed(source, node);
      return ranges.some((range) => range.from < to && from < range.to);
    };
    const bodies = functionBodies(source).filter((body) => !isInlineTest(source, body));
    const isData = (node: SyntaxNode): boolean =>
      isChanged(node) &&
      !bodies.some(({ from, to }) => from <= node.from && node.to <= to) &&
      !isInlineTest(source, node) &&
      !isWiring(source, node);
    if ([...findAll(source.root, LITERAL), ...findAll(source.root, DECLARES_DATA)].some(isData)) return false;
    const was = (await parseSource(path, await withInlineTests(path, older, ''))) as Source;
    addsFunction ||= bodies.length > functionBodies(was).length;
    const endings = bodies.filter(isChanged).map((body) => endingOnEntry(source, body));
    edits.push({ path, content: applyEdits(newer, endings), mode: after.mode });
  }
  if (!addsFunction) return false;
  const plan = variantPlan(green, 'uncalled', 'uncalled', await variantOf(judging, green.plan.commit, edits));
  const run = await judging.obtain({ ...plan, with_checks: [] });
  const { passed } = await verdictsOf(judging, run);
  // Vitest reports a test whose process died as passed, and only its exit status tells.
  const endsAlike = run.suites.every(
    ({ format, exit_code }, index) => format === 'exit-code' || exit_code === green.run.suites[index]?.exit_code,
  );
  return endsAlike && tests.every((id) => passed.has(id));
}

const DECLARES_DATA = /^(?:struct|enum|type|interface|extends|LambdaExpression)$/;

/** A string that names a module, or is a statement by itself, as a docstring and "use strict" are. */
function isWiring(source: Source, node: SyntaxNode): boolean {
  const [parent, above] = ancestorsOf(node);
  if (node.name !== 'String' || !parent) return false;
  return (
    /^(?:Import|Export|ExpressionStatement)/.test(parent.name) ||
    (above !== undefined && textAt(source, above).startsWith('require('))
  );
}
