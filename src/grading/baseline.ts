import { preloadScanner } from '../evidence/secret-scanner.js';
import type { Baseline } from '../model/formats.js';
import type { GradeContext } from './context.js';
import { judgeLive } from './live-judging.js';
import { judgeBaseline } from './red-first.js';

/** Runs the base, with and without the spec's tests, to learn what tests there are and that the spec asks for something. */
export async function takeBaseline(context: GradeContext): Promise<Baseline> {
  preloadScanner();
  const { result: proves, runs } = await judgeLive(context, [], judgeBaseline);
  return { proves, runs };
}
