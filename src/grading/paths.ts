import { posix } from 'node:path';
import type { Policy, Spec, SpecTest } from '../model/formats.js';
import { escapeGlob, matcher } from '../model/globs.js';
import { languageOf } from './syntax/parse.js';

/** The rules of grading from which each language's inline tests are restored. */
const INLINE_TESTS_SINCE: Record<string, number> = { rust: 2, python: 4, javascript: 4 };

type PathTest = (path: string) => boolean;

/** What the policy and the spec say of a path, given from the top of the repository. */
export interface PathRules {
  policy: Policy;
  isTest: PathTest;
  isLocked: PathTest;
  inScope: PathTest;
  mayChange: PathTest;
  isGenerated: PathTest;
  /** One of the spec's visible tests. */
  isSpecTest: PathTest;
  /** A file whose tests lie among its code, and are held like any others. */
  holdsTests: PathTest;
}

export function pathRules(policy: Policy, spec: Spec): PathRules {
  const specTests = new Set(testsOf(policy, spec, 'visible').map(({ path }) => path));
  const isTest = within(policy, policy.tests);
  const isCode = (path: string): boolean => !isTest(path) && !specTests.has(path);
  return {
    policy,
    isTest,
    isLocked: within(policy, policy.locked),
    inScope: within(policy, spec.scope),
    mayChange: within(policy, spec.may_change ?? []),
    isGenerated: generatedBy(policy),
    isSpecTest: (path) => specTests.has(path),
    holdsTests: (path) => hasRules(policy, INLINE_TESTS_SINCE[languageOf(path) ?? ''] ?? Infinity) && isCode(path),
  };
}

/** Whether the policy was written for these rules of grading, or later ones. */
export function hasRules({ rules }: Policy, version: number): boolean {
  return (rules ?? 1) >= version;
}

/** A test is generated only if it is listed by its own path, or a broad glob would let a build rewrite it unnoticed. */
export function generatedBy(policy: Policy): PathTest {
  const [listed, isTest] = [within(policy, policy.generated), within(policy, policy.tests)];
  const isNamed = (path: string): boolean =>
    hasRules(policy, 2) && policy.generated.includes(escapeGlob(ownerPath(policy, path)));
  return (path) => listed(path) && (!isTest(path) || isNamed(path));
}

/** Globs are relative to the policy's folder, and match nothing outside it. */
export function within({ folder }: Policy, globs: readonly string[]): PathTest {
  const matches = matcher(globs);
  return folder ? (path) => path.startsWith(`${folder}/`) && matches(path.slice(folder.length + 1)) : matches;
}

/** A path as the owner writes it in a spec. */
export function ownerPath({ folder }: Policy, path: string): string {
  return posix.relative(`/${folder}`, `/${path}`);
}

/** With paths from the top of the repository. */
export function testsOf({ folder }: Policy, spec: Spec, kind: 'visible' | 'hidden'): SpecTest[] {
  return (spec.tests ?? [])
    .filter(({ hidden = false }) => hidden === (kind === 'hidden'))
    .map((test) => ({ ...test, path: posix.join(folder, test.path) }));
}

/** Positions in the spec's `checks`. */
export function checksOf(spec: Spec, kind: 'visible' | 'hidden'): number[] {
  return (spec.checks ?? []).flatMap(({ hidden = false }, index) => (hidden === (kind === 'hidden') ? [index] : []));
}
