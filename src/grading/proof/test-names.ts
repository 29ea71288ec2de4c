import { changesBetween } from '../../git/diff.js';
import { flatMapInSlices } from '../../host/slices.js';
import { stableName } from '../../runners/reports/report.js';
import type { JudgeContext } from '../context.js';
import { WILDCARD } from '../syntax/assertions/assertion.js';
import { spoilableTests } from '../syntax/assertions/find.js';
import { languageOf, parseSource, textAt } from '../syntax/parse.js';
import { readText } from './code-change.js';

const MAX_FILES = 50;
const MAX_EDITED = 100;

/** Fits the ids of a test that is declared under this name. Runners put its groups before that, and its parameters or subtests after. */
export function patternOf(name: string): RegExp {
  const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const [start = '', ...rest] = stableName(name).split(WILDCARD).map(escaped);
  const end = rest.at(-1);
  if ((start + (end ?? '')).trim() === '') return /^\b$/;
  const whole = end === undefined ? start : `${start}.*${end}`;
  return new RegExp(`${start ? '(?:^|[ :/])' : '^'}${whole}(?:$| > |[[/])`);
}

/** The end of a test's own name, as its file is likely to hold it. */
export function nameIn(id: string): string {
  return (id.split(/ > |::/).at(-1) as string).replace(/[[/].*/, '').slice(-30);
}

/** Those of `ids` whose text in `commit` is not the base's, or all if none can be told. */
export async function editedTests(judging: JudgeContext, commit: string, ids: string[]): Promise<string[]> {
  const changes = await changesBetween(judging.repository, judging.base, commit);
  const names: string[] = [];
  for (const { path, before, after } of changes.filter(({ path }) => languageOf(path)).slice(0, MAX_FILES)) {
    const [older = '', newer = ''] = await Promise.all([readText(judging, before), readText(judging, after)]);
    const source = await parseSource(path, newer);
    if (!source) continue;
    for (const test of spoilableTests(source)) if (!older.includes(textAt(source, test))) names.push(test.name);
  }
  const patterns = names.slice(0, MAX_EDITED).map(patternOf);
  const edited = await flatMapInSlices(ids, (id) => (patterns.some((pattern) => pattern.test(id)) ? [id] : []));
  return edited.length > 0 ? edited : ids;
}
