import { isDeepStrictEqual } from 'node:util';
import { parseSpec } from '../config/spec.js';
import { specText } from '../config/typed/write.js';
import { sha256 } from '../model/digest.js';
import { messageOf } from '../model/errors.js';
import type { Disposition, PlanAnswer, Slice } from '../model/formats.js';
import { openFindingsOf, type Plan, type Proposal, type RedTests, slicesOf } from '../model/plan.js';
import type { SpecState } from '../model/spec-record.js';
import { type Checked, parseFormat } from '../model/validate.js';
import { dispositionProblem } from '../review/dispositions.js';

export type Reading =
  { question: string } | { proposal: Proposal; sha256: string; dispositions: Disposition[]; red?: RedTests };

type StateOf = (id: string) => SpecState | undefined;

/** A planner's answer counts only if every draft in it is a valid spec, and it answers what it was sent. */
export function readProposal(text: string | undefined, plan: Plan, stateOf: StateOf): Checked<Reading> {
  if (!text?.trim()) return { ok: false, problems: ['nothing was written to $RELAY_OUTPUT'] };
  const parsed = parseFormat('plan-answer', text);
  if (!parsed.ok) return parsed;
  const { status, question, goal, done, spec, brief, dispositions = [] } = parsed.value;
  if (status === 'blocked')
    return question ? { ok: true, value: { question } } : { ok: false, problems: ['`blocked` needs a question'] };
  if (!goal || !done || !spec === !brief)
    return { ok: false, problems: ['it needs `goal`, `done`, and either `spec` or `brief`'] };

  const proposal: Proposal = { goal, done, spec, brief: brief && { ...brief, slices: chained(brief.slices) } };
  const digest = sha256(JSON.stringify(proposal));
  const undisposed = dispositionProblem(openFindingsOf(plan), dispositions, digest !== plan.sha256, 'nothing');
  const problems = [
    ...sliceProblems(slicesOf(proposal), plan, stateOf),
    ...revisionProblems(parsed.value, slicesOf(proposal), plan, stateOf),
    undisposed && `it ${undisposed}`,
  ].filter((problem) => problem !== undefined);
  return problems.length > 0
    ? { ok: false, problems }
    : { ok: true, value: { proposal, sha256: digest, dispositions } };
}

/** A slice that names no dependencies follows the one before it. */
function chained(slices: Slice[]): Slice[] {
  return slices.map((slice, index) => {
    const before = slices[index - 1]?.spec.id;
    return { ...slice, spec: { ...slice.spec, depends_on: slice.spec.depends_on ?? (before ? [before] : []) } };
  });
}

function sliceProblems(slices: Slice[], plan: Plan, stateOf: StateOf): string[] {
  const own = new Set(slicesOf(plan.frozen).map(({ spec }) => spec.id));
  const earlier = new Set<string>();
  const problems: string[] = [];
  for (const { spec } of slices) {
    const { id, tests = [], checks = [], depends_on = [] } = spec;
    if (earlier.has(id) || (stateOf(id) && !own.has(id))) problems.push(`the id ${id} is already in use`);
    if (tests.length + checks.length === 0)
      problems.push(`${id} has no acceptance tests: give \`tests\` or \`checks\``);
    const unknown = depends_on.filter((other) => !earlier.has(other) && stateOf(other) !== 'merged');
    if (unknown.length > 0) problems.push(`${id} depends on ${unknown.join(', ')}, which is not an earlier slice`);
    try {
      parseSpec(Buffer.from(specText(spec)), `${id}.yaml`);
    } catch (error) {
      problems.push(messageOf(error));
    }
    earlier.add(id);
  }
  return problems;
}

function revisionProblems(
  { brief }: PlanAnswer,
  slices: Slice[],
  { proposal, frozen, sentBack }: Plan,
  stateOf: StateOf,
): string[] {
  // Otherwise a planner could leave review behind by shrinking its brief to a spec.
  if (proposal?.brief && !brief) return ['a revised plan must still be a `brief`'];
  return slicesOf(frozen).flatMap(({ spec }) => {
    const same = slices.some((slice) => isDeepStrictEqual(slice.spec, spec));
    if (stateOf(spec.id) === 'merged' && !same)
      return [`${spec.id} is merged, so its slice must stay exactly as it was`];
    return spec.id === sentBack?.slice && same
      ? [`${spec.id} cannot be built as written, so it must change or go`]
      : [];
  });
}
