import type { DaemonStatus } from '../../daemon/heartbeat.js';
import { headingOf, type Need } from '../../model/need.js';
import { SPEC_STATES, type SpecState, type SpecStatus } from '../../model/spec-record.js';
import { oneLine, wrap } from '../../model/text.js';
import { describeUsage } from '../../model/usage.js';
import type { Store } from '../../store/store.js';
import { type Span, type Styled, styled } from '../output.js';

/** What needs the owner comes first. */
const GROUPS: SpecState[][] = [
  ['blocked', 'invalid', 'unapproved'],
  ['failed'],
  ['running'],
  ['queued', 'waiting'],
  ['passed', 'merged', 'cancelled'],
];
const ROWS_PER_GROUP = 20;
const MIN_DETAIL_WIDTH = 30;
const NEEDS_OWNER: SpecState[] = ['blocked', 'invalid', 'unapproved', 'failed'];

const COLOURS: Record<SpecState, Styled['style']> = {
  invalid: 'red',
  unapproved: 'yellow',
  waiting: 'dim',
  queued: 'dim',
  running: 'cyan',
  blocked: 'yellow',
  failed: 'red',
  cancelled: 'dim',
  passed: 'green',
  merged: 'green',
};

export function stateSpan(state: SpecState, width = 0): Span {
  return styled(COLOURS[state], state.padEnd(width));
}

/** `elsewhere`: it is not the current home, so a command as it stands would act on another. */
export function specLines(store: Store, daemon: DaemonStatus, all: boolean, elsewhere = false): Span[][] {
  const counts = store.counts();
  const specs = GROUPS.flatMap((states) => store.latest(states, all ? -1 : ROWS_PER_GROUP));
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const unpromoted = new Set(store.unpromoted()?.specs.filter((id) => store.spec(id)?.state === 'merged')).size;
  const summary = SPEC_STATES.filter((state) => counts[state]).map(
    (state) =>
      `${counts[state]} ${state}${state === 'merged' && unpromoted > 0 ? ` (${unpromoted} not on main yet)` : ''}`,
  );
  const where = daemon.pid ? `as process ${daemon.pid}` : 'in another PID namespace';
  const asides = elsewhere
    ? [daemon.running ? `Its daemon is running, ${where}.` : 'No daemon is running.']
    : [
        total > specs.length && `${total - specs.length} are not listed; --all lists them.`,
        counts.passed && '`relay merge --all` merges what has passed.',
        (unpromoted > 0 || store.unpromoted()?.reverts?.length) && '`relay promote` takes what is merged to main.',
        daemon.running ? `The daemon is running, ${where}.` : 'No daemon is running. `relay daemon` starts one.',
      ];
  return [
    ...(total > 0 ? [...table(store, specs), []] : []),
    ...fitted(total > 0 ? summary.join(', ') : `No specs yet.${elsewhere ? '' : ' `relay new ID` starts one.'}`).map(
      (line) => [line],
    ),
    ...asides.flatMap((aside) => (aside ? fitted(aside).map((line) => [styled('dim', line)]) : [])),
  ];
}

/** The terminal's, or else what COLUMNS says. A pipe has no edge. */
function screenWidth(): number {
  return (process.stdout.isTTY && process.stdout.columns) || Number(process.env.COLUMNS) || Infinity;
}

/** Lines that fit beside `taken` columns. Only a word that is too long for a whole line is broken. */
function fitted(text: string, taken = 0, indent = ''): string[] {
  const room = Math.max(screenWidth() - taken, 10);
  const lines = wrap(text, room, indent);
  return room === Infinity ? lines : lines.flatMap((line) => line.match(new RegExp(`.{1,${room}}`, 'gu')) ?? '');
}

/** A detail is never cut, nor a command wrapped, since they are there to be acted on. */
export function needLines(needs: (Need & { heading?: string })[], all: boolean): Span[][] {
  if (needs.length === 0) return [];
  const shown = all ? needs : needs.slice(0, ROWS_PER_GROUP);
  const lines = shown.flatMap((need): Span[][] => {
    const heading = `${oneLine(need.heading ?? headingOf(need))}: `;
    const [first = '', ...rest] = fitted(heading + oneLine(need.detail, Infinity), 0, '  ');
    return [
      [styled('yellow', first.slice(0, heading.length)), first.slice(heading.length)],
      ...rest.map((line) => [line]),
      ...need.commands.map((command, index) => [index === 0 ? '     ' : '  or ', styled('cyan', command)]),
    ];
  });
  if (needs.length > shown.length)
    lines.push([styled('dim', `${needs.length - shown.length} more; --all lists them.`)]);
  return [[styled('bold', 'NEEDS YOU')], ...lines, []];
}

function table(store: Store, specs: SpecStatus[]): Span[][] {
  const idWidth = specs.reduce((widest, { id }) => Math.max(widest, Math.min(id.length, 40)), 4) + 2;
  // On a narrow screen, each detail goes below its row.
  const beside = screenWidth() - idWidth - 22 >= MIN_DETAIL_WIDTH;
  const indent = ' '.repeat(beside ? idWidth + 22 : 2);
  const lines: Span[][] = [
    [styled('bold', `${'SPEC'.padEnd(idWidth)}STATE       ATTEMPTS${beside ? '  DETAIL' : ''}`)],
  ];
  for (const spec of specs) {
    const detail = fitted(
      oneLine(NEEDS_OWNER.includes(spec.state) ? (spec.goal ?? spec.file) : detailOf(spec), 300),
      indent.length,
    );
    const attempts = String(store.workerAttempts(spec.id));
    const inRow = beside && spec.id.length <= 40;
    const costs = Object.entries(spec.cost).map(([role, usage]) => `${role} ${describeUsage(usage)}`);
    lines.push(
      [
        `${oneLine(spec.id)}  `.padEnd(idWidth),
        stateSpan(spec.state, 12),
        inRow ? attempts.padEnd(10) + detail.shift() : attempts,
      ],
      ...detail.map((line) => [indent, line]),
      ...(costs.length > 0 ? fitted(costs.join('; '), indent.length) : []).map((line) => [indent, styled('dim', line)]),
    );
  }
  return lines;
}

function detailOf({ state, step, reason, goal, branch, commit, pull_request, on_main }: SpecStatus): string {
  if (state === 'running') return `${step ?? 'launching'}: ${goal ?? ''}`;
  if (state === 'passed')
    return [pull_request ?? `${branch} at ${commit?.slice(0, 12)}`, reason].filter(Boolean).join(': ');
  if (state === 'merged') return on_main ? `On main: ${goal ?? ''}` : `Not on main yet. ${reason ?? ''}`;
  return `${on_main ? 'Still on main. ' : ''}${reason ?? goal ?? ''}`;
}
