import { describeFailure } from '../../audit/failures.js';
import type { RoundStory, RunStory } from '../../audit/story.js';
import type { Review } from '../../model/formats.js';
import { describeFinding, describeReproduction } from '../../model/spec-text.js';
import { listed, oneLine } from '../../model/text.js';
import { styled } from '../output.js';
import { field, type Line, short } from './lines.js';

const MOST = 20;
const MOST_FAILURES = 3;

/** `told` is a reason that has been given already. */
export function roundLines(story: RoundStory, told: string | null): Line[] {
  const { round, worker, answer, candidate, touched, grade, runs, review } = story;
  const changes = grade?.test_changes;
  const some = (paths: string[] | undefined): string => listed(paths ?? [], MOST);
  return [
    [styled('bold', `Round ${round}`), candidate ? `  ${short(candidate)}` : ''],
    ...field('Worker', worker && (worker.ending === 'finished' ? 'finished' : `${worker.ending}: ${worker.detail}`)),
    ...field(
      'It says',
      answer?.summary,
      answer?.question,
      ...(answer?.dispositions ?? []).map(
        ({ finding, action, note }) => `${finding} ${action}${note ? `: ${note}` : ''}`,
      ),
    ),
    ...field('Touched', ...firstOf(touched.map(({ path, change }) => `${path} (${change})`))),
    ...field('Restored', some(changes?.restored)),
    ...field('New tests', some(changes?.added)),
    ...field('Grade', grade && (grade.reason === told ? grade.outcome : `${grade.outcome}: ${grade.reason}`)),
    ...runLines(runs),
    ...(review ? reviewLines(review) : []),
  ];
}

export function runLines(runs: RunStory[]): Line[] {
  return runs.flatMap(({ name, rerun, passed, failed, failures, skipped, logs }) =>
    field(
      '',
      `${name}${rerun > 0 ? `, rerun ${rerun}` : ''}: ${passed} passed, ${failed.length} failed, ${skipped} skipped`,
      ...firstOf(failed).map((id) => `  failed: ${id}`),
      ...failures.slice(0, MOST_FAILURES).map((failure) => describeFailure(failure).replace(/^/gm, '  ')),
      failed.length > 0 && `  output: ${listed(logs)}`,
    ),
  );
}

function reviewLines({ verdict, answer, problems, open, reproductions = [] }: Review): Line[] {
  return field(
    'Review',
    answer ? `${verdict}, having ${answer.basis === 'ran' ? 'run' : 'only read'} the code` : verdict,
    ...problems,
    answer && answer.checked.length > 0 && `checked: ${answer.checked.join('; ')}`,
    ...(answer?.criteria ?? []).map(
      ({ index, met, evidence }) => `criterion ${index} ${met ? 'met' : 'not met'}: ${evidence}`,
    ),
    ...(answer?.prior ?? []).map(
      ({ id, resolved, evidence }) => `${id} ${resolved ? 'resolved' : 'not resolved'}: ${evidence}`,
    ),
    ...open.map((finding) => `${finding.severity} ${describeFinding(finding)}`),
    ...reproductions.map(
      (one) =>
        `Relay ran the command of ${one.finding}, which ${describeReproduction(one)}: ${oneLine(one.command, 400)}`,
    ),
    ...(answer?.limitations ?? []).map((limitation) => `limitation: ${limitation}`),
  );
}

function firstOf(items: string[]): string[] {
  return items.length > MOST ? [...items.slice(0, MOST), `and ${items.length - MOST} more`] : items;
}
