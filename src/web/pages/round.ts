import { join } from 'node:path';
import bytes from 'bytes';
import type { RoundStory, RunStory, Story } from '../../audit/story.js';
import type { Review } from '../../model/formats.js';
import { reproductionFor } from '../../model/spec-text.js';
import { listed } from '../../model/text.js';
import { excerptOf } from '../excerpt.js';
import { type Html, html, type Part } from '../html.js';
import { fileUrl } from '../site.js';
import { diffView, findingCard, reproductionLine } from './diff.js';
import { PAGE_BYTES } from './logs.js';
import { badge, facts, hash, lines, quiet, section } from './parts.js';

const MOST_NAMES = 50;

export async function roundSection(story: Story, round: RoundStory, linked: boolean): Promise<Html> {
  const { worker, answer, grade, review, candidate } = round;
  const dispositions = answer?.dispositions?.map(({ finding, action, note }) => `${finding} ${action}. ${note ?? ''}`);
  const changes = Object.entries(grade?.test_changes ?? {}).map(([kind, paths]): [string, Part] => [
    `Tests ${kind}`,
    listed(paths, MOST_NAMES),
  ]);
  const workerCard = facts(
    ['Ended', worker && `${worker.ending}. ${worker.ending === 'finished' ? '' : worker.detail}`],
    ['It says', answer?.summary ?? answer?.question],
    ['On findings', lines(dispositions ?? [])],
    [
      'Touched',
      listed(
        round.touched.map(({ path, change }) => `${path} (${change})`),
        MOST_NAMES,
      ),
    ],
  );
  return section(
    `round-${round.round}`,
    [`Round ${round.round} `, candidate && hash(candidate)],
    [
      html`<div class="card"><h3>Work</h3>${workerCard}</div>`,
      grade &&
        html`<div class="card"><h3>Tests ${badge(grade.outcome)}</h3><p>${grade.reason}</p>${facts(...round.runs.map(runFact), ...changes)}</div>`,
      review && reviewCard(review, story.asked.done),
      await diffOf(story, round, linked),
    ],
  );
}

export function runFact({ name, hidden, rerun, passed, skipped, failed }: RunStory): [string, Part] {
  const counts = `${passed} passed${skipped > 0 ? `, ${skipped} skipped` : ''}`;
  const failures =
    failed.length > 0 && html`, <span class="failure">${failed.length} failed: ${listed(failed, MOST_NAMES)}</span>`;
  return [`Run: ${name}${hidden ? ', hidden' : ''}${rerun > 0 ? `, rerun ${rerun}` : ''}`, [counts, failures]];
}

function reviewCard({ verdict, answer, problems, open, reproductions = [] }: Review, done: string[]): Html {
  const criteria = answer?.criteria.map(
    ({ index, met, evidence }) =>
      html`${badge(met ? 'met' : 'unmet')} ${done[index]} <span class="quiet">${evidence}</span>`,
  );
  const prior = answer?.prior?.map(
    ({ id, resolved, evidence }) =>
      html`${badge(resolved ? 'resolved' : 'unresolved')} ${id} <span class="quiet">${evidence}</span>`,
  );
  // An open finding has its own on its card.
  const rerun = reproductions
    .filter((seen) => !open.some((finding) => reproductionFor(finding, [seen])))
    .map((seen) => html`${seen.finding} ${reproductionLine(seen)}`);
  return html`<div class="card"><h3>Review ${badge(verdict)}</h3>${facts(
    ['Criteria', lines(criteria ?? [])],
    ['Earlier findings', lines(prior ?? [])],
    ['Relay ran', lines(rerun)],
    [answer?.basis === 'ran' ? 'Ran' : 'Read', answer?.checked.join('; ')],
    ['Not checked', lines(answer?.limitations ?? [])],
    ['Problems', lines(problems)],
  )}</div>`;
}

async function diffOf(story: Story, { diff, review }: RoundStory, linked: boolean): Promise<Part> {
  const findings = review?.open ?? [];
  if (!diff) return findings.map((finding) => findingCard(finding, review?.reproductions));
  const { text, end, size } = await excerptOf(join(story.dir, diff), PAGE_BYTES, PAGE_BYTES);
  const rest = linked
    ? html`<a href="${fileUrl(story, diff, end + PAGE_BYTES)}">The rest</a>`
    : `The rest is in ${diff}.`;
  return [
    diffView(text, findings, review?.reproductions),
    end < size && quiet(html`That is the first ${bytes(end)} of ${bytes(size)}. ${rest}`),
  ];
}
