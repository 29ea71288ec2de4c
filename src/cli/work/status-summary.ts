import { readDuration } from '../../config/typed/values.js';
import { InputError } from '../../model/errors.js';
import { counted, listed, oneLine } from '../../model/text.js';
import type { Store } from '../../store/store.js';
import { describeAttempts, describeCost, summarySince } from '../../store/summary.js';
import { field, type Line } from '../audit/lines.js';
import { styled } from '../output.js';

const MOST = 20;

export function timeAgo(duration: string): Date {
  const ms = readDuration(duration, { problem: (message) => new InputError(`--since ${message}`) });
  return new Date(Math.max(0, Date.now() - ms));
}

export function summaryLines(store: Store, from: Date): Line[] {
  const summary = summarySince(store, from);
  const { merged, passed, reverted, promotions } = summary;
  const specs = (ids: string[]): string[] => [
    ...ids.slice(0, MOST).map((id) => {
      const { goal, state, on_main } = store.status(id) ?? {};
      return `${id}: ${oneLine(goal ?? '', 100)}${state === 'merged' && !on_main ? ' (not on main yet)' : ''}`;
    }),
    ids.length > MOST ? `and ${ids.length - MOST} more` : '',
  ];
  const { running, queued } = store.counts();
  return [
    [styled('bold', `SINCE ${summary.from.slice(0, 16).replace('T', ' ')} UTC`)],
    ...field('Landed', ...(merged.length > 0 ? specs(merged) : ['Nothing'])),
    ...field('Promoted', promotions > 0 && counted(promotions, 'time')),
    ...field('Reverted', listed(reverted, MOST)),
    ...field('To merge', ...specs(passed)),
    ...field('Work', describeAttempts(summary)),
    ...field('Cost', describeCost(summary)),
    ...field('Now', Boolean(running || queued) && `${running ?? 0} running, ${queued ?? 0} queued`),
  ];
}
