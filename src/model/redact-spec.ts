import type { Spec } from './formats.js';

/** The spec as agents, notices and pull requests may see it: nothing hidden, and no check's expected output. */
export function visibleSpec({ tests, checks, ...rest }: Spec): Spec {
  const shownTests = tests?.filter(({ hidden }) => !hidden) ?? [];
  const shownChecks = checks?.filter(({ hidden }) => !hidden).map(({ run }) => ({ run })) ?? [];
  return {
    ...rest,
    ...(shownTests.length > 0 && { tests: shownTests }),
    ...(shownChecks.length > 0 && { checks: shownChecks }),
  };
}
