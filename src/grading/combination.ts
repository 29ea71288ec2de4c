import { isDeepStrictEqual } from 'node:util';
import type { Exception, Grade, Launch, Policy, Result, Spec } from '../model/formats.js';
import { listed, oneLine } from '../model/text.js';
import { allowing, pathsOf } from './exceptions.js';
import type { Reader } from './inventory.js';
import { verdictsOf } from './proof/variant.js';

/** A spec's passing attempt. */
export interface PassedAttempt {
  spec: Spec;
  launch: Launch;
  result: Result;
}

/** Several specs' changes as one. `witnesses` have landed already, and bring only their checks and hidden tests. */
export interface Combination {
  members: PassedAttempt[];
  witnesses: PassedAttempt[];
}

/** Each change has its own proof, and mutants advise only its own reviewer. */
export function combinationPolicy(policy: Policy): Policy {
  return { ...policy, mutation_ms: 0 };
}

/** What grading takes for a combination: one spec with the tests, checks and permissions of all. */
export function combinedInputs(
  { members, witnesses }: Combination,
  policy: Policy,
): { spec: Spec; signed: Exception[] } {
  const accepted = members.flatMap(({ result }) => result.rounds.at(-1)?.grade?.accepted ?? []);
  const tests = [
    ...witnesses.flatMap(({ spec }) => spec.tests?.filter(({ hidden }) => hidden) ?? []),
    ...members.flatMap(({ spec }) => spec.tests ?? []),
  ];
  const spec: Spec = {
    id: 'train',
    goal: 'The changes work together.',
    done: ['The changes work together.'],
    risk: 'high',
    proof: 'none',
    scope: [...new Set(members.flatMap(({ spec }) => spec.scope))],
    may_change: [...new Set(members.flatMap(({ spec }) => spec.may_change ?? []))],
    tests: [...new Map(tests.map((test) => [test.path, test])).values()],
    checks: [...members, ...witnesses].flatMap(({ spec }) => spec.checks ?? []),
  };
  // Two changes to one file have another digest together, so accepted files are allowed by name.
  return {
    spec: allowing({ spec, policy }, pathsOf(accepted, 'files')).spec,
    signed: accepted.filter(({ kind }) => kind === 'secrets'),
  };
}

/** Two specs that give one file different contents cannot be graded together. */
export function testsClash(a: Spec, b: Spec): boolean {
  const others = new Map(b.tests?.map((test) => [test.path, test]));
  return (a.tests ?? []).some((test) => others.has(test.path) && !isDeepStrictEqual(test, others.get(test.path)));
}

/** Why a graded combination fails, in words for an agent. The base lacks a worker's own tests, so grading alone would not miss them. */
export async function combinationFailure(
  reader: Reader & { spec: Spec },
  { members }: Combination,
  grade: Grade,
): Promise<string | undefined> {
  if (grade.outcome !== 'passed') return grade.feedback;
  const own = members
    .flatMap(({ result }) => result.rounds.at(-1)?.grade?.proof?.tests ?? [])
    .filter(({ author }) => author === 'worker');
  const run = grade.runs.findLast(
    ({ commit, hidden, with_suites }) => commit === grade.candidate && with_suites && !hidden,
  );
  if (!run || own.length === 0) return undefined;
  const { passed } = await verdictsOf(reader, run);
  const lost = own.flatMap(({ id }) => (passed.has(id) ? [] : oneLine(id)));
  return lost.length > 0 ? `Tests that proved a change no longer run: ${listed(lost)}.` : undefined;
}
