import type { Change } from '../../git/diff.js';
import type { Proof, ProvingTest, TestChanges } from '../../model/formats.js';
import type { JudgeContext } from '../context.js';
import type { Trial } from '../trial.js';
import { type CodeChange, readCodeChange } from './code-change.js';
import { runControl } from './control.js';
import { exemptionOf } from './exemption.js';
import { tryMutants } from './mutants.js';
import { odditiesIn } from './oddities.js';
import { type Found, findProvingTests } from './proving-tests.js';
import { testFilesFor } from './spoils.js';
import { type Green, verdictsOf } from './variant.js';

/** How many visible tests a proof lists, and how many hidden ones. */
const MAX_LISTED = 100;

/** What the tests show of a candidate that has passed them. Like the rest of judging, it is worked out again by `verify`. */
export async function proveCandidate(
  judging: JudgeContext,
  { changes, tests, trial }: { changes: Change[]; tests: TestChanges; trial: Trial },
): Promise<Proof> {
  const { policy } = judging;
  const greens = trial.passed.map(({ plan, judged }): Green => ({ plan, run: judged.run }));
  const candidate = greens.findLast(({ plan }) => !plan.hidden) as Green;
  const exemption = exemptionOf(judging);
  const isIdle = exemption && policy.control === 'none' && !policy.mutation_ms;
  const code: CodeChange = isIdle
    ? { files: [], helpers: [], reaches: 'code' }
    : await readCodeChange(judging, changes);
  const found = exemption ? undefined : await findProvingTests(judging, greens, tests, code);
  const proof = exemption
    ? { ...listing([]), status: 'exempt' as const, exemption }
    : await standing(judging, found as Found, candidate);
  const suspects = [...code.files, ...code.helpers];
  if (suspects.length === 0) return proof;

  const provingIn = (green: Green): string[] =>
    (found?.tests.get(green) ?? []).slice(0, MAX_LISTED).map(({ id }) => id);
  const hidden = greens.find(({ plan }) => plan.hidden && plan.with_suites);
  // The restored tree has its own control where it alone holds a proving test as the owner wrote it.
  const altersTests = tests.restored.length + tests.inline.length > 0;
  const subjects = greens.flatMap((green) => {
    if (green === candidate) return { green, proving: greens.filter(({ plan }) => !plan.hidden).flatMap(provingIn) };
    const isNeeded = green.plan.hidden ? green === hidden : altersTests && provingIn(green).length > 0;
    return isNeeded ? { green, proving: provingIn(green) } : [];
  });
  const narrow = found?.narrow && { ...found.narrow, proving: found.narrow.proving.slice(0, MAX_LISTED) };
  const control = policy.control === 'none' ? undefined : await runControl(judging, subjects, suspects, narrow);
  if (control?.status === 'broken' || proof.status === 'missing' || code.files.length === 0)
    return { ...proof, ...(control && { control }) };

  const undoing = proof.status !== 'proven' ? 'none' : proof.visible > 0 ? 'several' : 'all';
  const mutation = policy.mutation_ms ? await tryMutants(judging, candidate, code.files, undoing) : undefined;
  const oddities = odditiesIn(code.files, await testFilesFor(judging, candidate, code.files, provingIn(candidate)));
  return { ...proof, ...(control && { control }), ...(mutation && { mutation }), oddities };
}

/** Work that is rebuilt on a moved base keeps its proof, though that base may pass its tests by now. */
async function standing(judging: JudgeContext, { tests, lack }: Found, candidate: Green): Promise<Proof> {
  const all = ([] as ProvingTest[]).concat(...tests.values());
  if (all.length > 0) return { status: 'proven', ...listing(all) };
  const { earlierProof, proofAccepted } = judging;
  const { passed } = await verdictsOf(judging, candidate.run);
  if (earlierProof && (earlierProof.hidden > 0 || earlierProof.tests.some(({ id }) => passed.has(id)))) {
    const { tests: listed, visible, hidden, from_attempt } = earlierProof;
    return { status: 'proven', tests: listed, visible, hidden, from_attempt };
  }
  return { status: proofAccepted ? 'accepted' : 'missing', lack, ...listing([]) };
}

function listing(all: ProvingTest[]): Pick<Proof, 'tests' | 'visible' | 'hidden'> {
  const [visible, hidden] = [all.filter((test) => !test.hidden), all.filter((test) => test.hidden)];
  const tests = [...visible.slice(0, MAX_LISTED), ...hidden.slice(0, MAX_LISTED)];
  return { tests, visible: visible.length, hidden: hidden.length };
}
