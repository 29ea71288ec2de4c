import { stringify } from 'yaml';
import type { TurnInput } from '../model/formats.js';
import { describeSuspension } from '../model/setback.js';
import { answersSection, findingsBlock, paragraphs } from '../model/spec-text.js';
import { fenced, oneLine, shellQuote } from '../model/text.js';
import type { Seat, Thread, Turn } from '../model/thread.js';
import { toReassess } from './rules.js';

/** The whole thread as Markdown. Whoever is to act can do so from this alone. `tip`: where the artifact is now. */
export function threadDocument(thread: Thread, tip: string | undefined): string {
  const { name, goal, done, work, open, branch, worktree, decisions, turns } = thread;
  return `${paragraphs(
    `# Thread ${name}: ${headline(thread, tip)}`,
    instructions(thread, tip),
    '## The work',
    `Goal: ${goal}`,
    `Done when:\n${done.map((line, index) => `${index}. ${line}`).join('\n')}`,
    `Branch ${branch ?? '(detached)'}, in ${worktree}.`,
    work && !thread.solo && `Last handed over: \`git diff ${work.base} ${work.commit}\``,
    answersSection(decisions),
    open.length > 0 && `## Open findings\n\n${findingsBlock(open)}`,
    turns.length > 0 && '## Turns',
    ...turns.map(turnSection),
  )}\n`;
}

export function headline(thread: Thread, tip: string | undefined): string {
  const { state, next, seats } = thread;
  if (hasLaterWork(thread, tip) && state === 'approved') return 'work after the approval has reopened the gate';
  if (state === 'approved' || state === 'abandoned') return `closed as ${state}`;
  if (state !== 'open') return `${state}, so it is the owner's turn`;
  return `it is the ${next}'s turn (${seats[next]?.name ?? 'the seat is free'})`;
}

export function hasLaterWork({ solo, work }: Thread, tip: string | undefined): boolean {
  return !solo && work !== null && tip !== undefined && tip !== work.commit;
}

function instructions(thread: Thread, tip: string | undefined): string {
  const { name, state, next, seats, pass } = thread;
  if (state === 'abandoned') return 'Nothing is left to do.';
  if (state === 'approved' && !hasLaterWork(thread, tip))
    return `Commit ${thread.work?.commit} is approved. \`relay verify\` checks the receipt, ${thread.receipt}.`;
  if (state === 'paused' || state === 'escalated') return ownerInstructions(thread);
  if (thread.solo) return 'Mend the open findings, then run `relay review` again.';
  const delay = thread.run.suspension && describeSuspension(thread.run.suspension);
  if (seats[next]?.driven)
    return paragraphs(
      `Relay runs this seat's agent, in the daemon or in \`relay thread wait ${name}\`.`,
      delay && fenced(delay),
    );
  const as = `--as ${shellQuote(seats[next]?.name ?? 'YOUR-NAME')}`;
  return paragraphs(
    !seats[next] && `First take the seat: \`relay thread join ${name} ${as}\`.`,
    pass &&
      state === 'open' &&
      !hasLaterWork(thread, tip) &&
      `The work has passed. To finish: \`relay thread close ${name} ${as}\`. To go on instead:`,
    next === 'producer'
      ? 'Commit your work, then hand it over. Use `kind: plan` for a plan and `kind: fix` for code.'
      : 'Judge the commit that was handed over, and change nothing. A blocker needs `file`, `line` and `observed`. A pass needs every criterion met and no open blocker.',
    fenced(
      `relay thread turn ${name} ${as} <<'TURN'\n${stringify(form(thread, next))}TURN\nrelay thread wait ${name} ${as}`,
      'sh',
    ),
    `To ask the owner: \`relay thread turn ${name} ${as} --kind question --text '...'\`. A \`note\`, or a \`correction\` with \`--corrects N\`, keeps your turn.`,
  );
}

function ownerInstructions({ name, reason, pass }: Thread): string {
  return paragraphs(
    fenced(reason ?? ''),
    'Only the owner can go on. A decision is signed, and outranks any finding:',
    fenced(`relay thread turn ${name} --kind decision --text '...' [--closes FINDING] [--swap]`, 'sh'),
    pass && `Or accept the work as it is: \`relay thread close ${name} --as owner\`.`,
  );
}

function form(thread: Thread, seat: Seat): object {
  if (seat === 'producer') {
    const dispositions = thread.open.map(({ id }) => ({
      finding: id,
      action: 'implemented | modified | declined',
      note: '...',
    }));
    return {
      kind: 'fix',
      text: 'What you did',
      ...(dispositions.length > 0 && { dispositions }),
      verified: { ran: ['...'], skipped: [], impossible: [] },
      next: { task: 'What the reviewer should do', fixed_point: 'What must not move meanwhile', acceptance: ['...'] },
    };
  }
  const finding = {
    id: 'F1',
    severity: 'blocker | should | nit',
    file: '...',
    line: 1,
    claim: '...',
    observed: '...',
    fix: '...',
  };
  const review = {
    verdict: 'pass | revise | blocked',
    basis: 'ran | read',
    checked: ['...'],
    limitations: [],
    criteria: thread.done.map((_line, index) => ({ index, met: false, evidence: '...' })),
    prior: toReassess(thread).map(({ id }) => ({ id, resolved: false, evidence: '...' })),
    findings: [finding],
  };
  return { kind: 'review', review };
}

/** All that a party wrote is fenced, so none of it can pass for Relay's instructions or another's turn. */
function turnSection({ number, by, seat, at, hash, work, input }: Turn): string {
  const { kind, text, ...details }: TurnInput = input;
  return paragraphs(
    `### ${number}. ${kind}, by ${oneLine(by)} (${seat})`,
    `${at}, hash ${hash}${work ? `, commit ${work.commit}` : ''}`,
    text && fenced(text),
    Object.keys(details).length > 0 && fenced(stringify(details), 'yaml'),
  );
}
