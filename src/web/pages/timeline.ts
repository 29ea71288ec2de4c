import { type Story, standingOf } from '../../audit/story.js';
import { parseStep, type StepName } from '../../model/steps.js';
import { type Html, html, type Part } from '../html.js';
import { bar, card, duration, moment, quiet, toneOf } from './parts.js';

interface Stretch {
  label: Part;
  from: string;
  to: string | null;
  tone: string;
  note?: string;
}

/** Steps and interruptions in their order. Time passes on it only while something runs. */
export function timeline(story: Story): Html {
  const { steps, interruptions, rounds, launched_at, finished_at } = story;
  const isRunning = standingOf(story) === 'running';
  const start = Date.parse(launched_at);
  const end = isRunning ? Date.now() : Date.parse(finished_at ?? interruptions.at(-1)?.from ?? launched_at);
  const length = Math.max(end - start, 1);
  const ofSteps = steps.map(({ name, started_at: from, finished_at: to }): Stretch => {
    const { phase, round: number } = parseStep(name as StepName);
    const round = rounds[Number(number) - 1];
    const result = phase === 'grade' ? round?.grade?.outcome : phase === 'review' ? round?.review?.verdict : undefined;
    const tone = result ? toneOf(result) : to || !isRunning ? 'idle' : 'busy';
    return { label: [phase, ' ', number && html`<small>round ${number}</small>`], from, to, tone };
  });
  const stops = interruptions.map(
    ({ cause, reason, from, to }): Stretch => ({
      label: cause.replaceAll('_', ' '),
      from,
      to,
      tone: 'wait',
      note: reason,
    }),
  );
  const rows = [...ofSteps, ...stops]
    .sort((a, b) => Date.parse(a.from) - Date.parse(b.from))
    .map(({ label, from, to, tone, note }) => {
      const [first, last] = [Date.parse(from) - start, (to ? Date.parse(to) : end) - start];
      const took = to || isRunning ? duration(last - first) : note ? '' : 'unfinished';
      const why = note && html`<small class="why">${moment(from)}: ${note}</small>`;
      return html`<li><span>${label}</span>${bar(first / length, last / length, tone)}<span>${took}</span>${why}</li>`;
    });
  const total = finished_at || isRunning ? `; ${duration(length)} in all` : '';
  return card('', html`<ol class="bars wide">${rows}</ol>${quiet(html`Launched ${moment(launched_at)}${total}.`)}`);
}
