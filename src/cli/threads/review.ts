import { findHome } from '../../config/home.js';
import { parseSpec } from '../../config/spec.js';
import { decodeText } from '../../config/typed/source.js';
import { withRuntime } from '../../jobs/runtime.js';
import { describeFinding } from '../../model/spec-text.js';
import { oneLine, shellQuote } from '../../model/text.js';
import type { Thread, Turn } from '../../model/thread.js';
import { describeUsage } from '../../model/usage.js';
import { checkoutAt } from '../../threads/checkout.js';
import { fixBrief } from '../../threads/fix-brief.js';
import { type ReviewRequest, reviewOnce } from '../../threads/one-review.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { onSignals } from '../signals.js';
import { threadStatus } from './context.js';
import { readInput } from './input.js';

interface ReviewOptions extends CommonOptions, Pick<ReviewRequest, 'staged' | 'goal' | 'done' | 'feedback'> {
  spec?: string;
  new?: boolean;
}

export async function review(subject: string | undefined, options: ReviewOptions): Promise<void> {
  const home = findHome(options.home);
  const request = await requestFrom(subject, options);
  const thread = await withRuntime(home, async (runtime) => {
    const checkout = await checkoutAt(runtime.repository, process.cwd());
    note(`A fresh reviewer is reading ${subject ?? (options.staged ? 'what is staged' : 'the working tree')}…`);
    return reviewOnce(runtime, checkout, request, onSignals().first);
  });
  const answer = (thread.turns.at(-1) as Turn).input.review;
  const target = thread.work?.paths?.[0] ?? subject;
  const again = `relay review${target ? ` ${shellQuote(target)}` : options.staged ? ' --staged' : ''}`;
  const brief = answer?.verdict === 'revise' ? fixBrief(thread, again) : null;
  if (!thread.pass) process.exitCode = 1;
  if (options.json)
    return printJson({ ...threadStatus(thread), verdict: answer?.verdict, review: answer, fix_brief: brief });

  printVerdict(thread);
  if (brief) print(`\n${brief}`);
  if (thread.state === 'approved') note(`The thread is archived, with its receipt in ${thread.receipt}.`);
  else if (thread.pass)
    note(
      `It waits for the owner. Mend them and run \`${again}\`, or accept it: relay thread close ${thread.name} --as owner`,
    );
  else if (thread.reason) note(`${thread.reason}\n\`relay thread show ${thread.name}\` says how the owner decides.`);
}

async function requestFrom(subject: string | undefined, options: ReviewOptions): Promise<ReviewRequest> {
  const specFile = options.spec === undefined ? undefined : await readInput(options.spec);
  const spec = specFile && parseSpec(specFile.bytes, specFile.name);
  const pasted = options.feedback === undefined ? undefined : await readInput(options.feedback);
  const { staged, goal = spec?.goal, done = spec?.done } = options;
  return {
    subject,
    staged,
    goal,
    done,
    feedback: pasted && decodeText(pasted.bytes, pasted.name),
    afresh: options.new,
  };
}

function printVerdict({ name, turns, open, pass, work, spent }: Thread): void {
  const { verdict, prior = [], limitations = [] } = (turns.at(-1) as Turn).input.review ?? {};
  const words = pass && open.length > 0 ? 'pass, with concerns' : String(verdict);
  print(
    styled(pass ? 'green' : 'red', words),
    ` (${name}, round ${turns.filter(({ input }) => input.review).length}`,
    spent.calls > 0 ? `, ${describeUsage(spent)})` : ')',
  );
  for (const { id, resolved, evidence } of prior) {
    const claim = work?.claims?.find((one) => one.id === id);
    const result = claim
      ? `(${oneLine(claim.claim, 60)}) ${resolved ? 'does not hold' : 'holds'}`
      : resolved
        ? 'is resolved'
        : 'is still open';
    print(`  ${oneLine(id)} ${result}: ${oneLine(evidence, 400)}`);
  }
  if (pass) for (const finding of open) print(`  ${finding.severity} ${oneLine(describeFinding(finding), 400)}`);
  for (const limitation of limitations) print(`  Not checked: ${oneLine(limitation, 400)}`);
}
