import type { DaemonStatus } from '../../daemon/heartbeat.js';
import { headingOf, type Need } from '../../model/need.js';
import { SPEC_STATES, type SpecState, type SpecStatus } from '../../model/spec-record.js';
import { oneLine } from '../../model/text.js';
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

export function statusLines(store: Store, daemon: DaemonStatus, needs: Need[], all: boolean): Span[][] {
  const counts = store.counts();
  const specs = GROUPS.flatMap((states) => store.latest(states, all ? -1 : ROWS_PER_GROUP));
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const summary = SPEC_STATES.filter((state) => counts[state]).map((state) => `${counts[state]} ${state}`);
  const lines: Span[][] =
    total === 0 ? [['No specs yet. `relay new ID` starts one.']] : [...table(specs), [], [summary.join(', ')]];
  if (total > specs.length) lines.push([styled('dim', `${total - specs.length} are not listed; --all lists them.`)]);
  lines.push([
    styled(
      'dim',
      daemon.running
        ? `The daemon is running, ${daemon.pid ? `as process ${daemon.pid}` : 'in another PID namespace'}.`
        : 'No daemon is running. `relay daemon` starts one.',
    ),
  ]);
  return [...needLines(needs, all), ...lines];
}

/** A detail or a command is never cut, since it is there to be acted on. */
function needLines(needs: Need[], all: boolean): Span[][] {
  if (needs.length === 0) return [];
  const shown = all ? needs : needs.slice(0, ROWS_PER_GROUP);
  const lines = shown.flatMap((need): Span[][] => [
    [styled('yellow', `${oneLine(headingOf(need))}: `), oneLine(need.detail, Infinity)],
    ...need.commands.map((command, index) => [index === 0 ? '     ' : '  or ', styled('cyan', command)]),
  ]);
  if (needs.length > shown.length)
    lines.push([styled('dim', `${needs.length - shown.length} more; --all lists them.`)]);
  return [[styled('bold', 'NEEDS YOU')], ...lines, []];
}

function table(specs: SpecStatus[]): Span[][] {
  const idWidth = specs.reduce((widest, { id }) => Math.max(widest, Math.min(id.length, 40)), 4) + 2;
  const indent = ' '.repeat(idWidth + 22);
  const room = process.stdout.isTTY ? Math.max(process.stdout.columns - indent.length, 20) : 200;
  const lines: Span[][] = [[styled('bold', `${'SPEC'.padEnd(idWidth)}STATE       ATTEMPTS  DETAIL`)]];
  for (const spec of specs) {
    const needsOwner = NEEDS_OWNER.includes(spec.state);
    const detail = needsOwner ? (spec.goal ?? spec.file) : detailOf(spec);
    lines.push([
      `${oneLine(spec.id)}  `.padEnd(idWidth),
      stateSpan(spec.state, 12),
      String(spec.attempts).padEnd(10),
      oneLine(detail, room),
    ]);
    const costs = Object.entries(spec.cost).map(([role, usage]) => `${role} ${describeUsage(usage)}`);
    if (costs.length > 0) lines.push([indent, styled('dim', costs.join('; '))]);
  }
  return lines;
}

function detailOf({ state, step, reason, goal, branch, commit, pull_request }: SpecStatus): string {
  if (state === 'running') return `${step ?? 'launching'}: ${goal ?? ''}`;
  if (state === 'passed')
    return [pull_request ?? `${branch} at ${commit?.slice(0, 12)}`, reason].filter(Boolean).join(': ');
  return reason ?? goal ?? '';
}
