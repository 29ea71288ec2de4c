import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import type { Failure } from '../../audit/failures.js';
import type { RoundStory, RunStory, Story } from '../../audit/story.js';
import type { Review } from '../../model/formats.js';
import { reproductionFor } from '../../model/spec-text.js';
import { listed } from '../../model/text.js';
import { type Html, html, type Part } from '../html.js';
import { type Patch, patchesIn } from '../patches.js';
import { fileUrl } from '../site.js';
import { diffView } from './diff.js';
import { PAGE_BYTES } from './logs.js';
import { findingNotes, proofNotes, reproductionLine } from './notes.js';
import { badge, card, facts, hash, lines, prose, section } from './parts.js';

const MOST_NAMES = 50;

/** An earlier round is folded. */
export async function roundSection(story: Story, round: RoundStory, linked: boolean): Promise<Html> {
  const { worker, answer, grade, review, candidate } = round;
  const id = `round-${round.round}`;
  const dispositions = answer?.dispositions?.map(({ finding, action, note }) => `${finding} ${action}. ${note ?? ''}`);
  const changes = Object.entries(grade?.test_changes ?? {}).map(([kind, paths]): [string, Part] => [
    `Tests ${kind}`,
    listed(paths, MOST_NAMES),
  ]);
  const work = facts(
    ['Ended', worker && worker.ending !== 'finished' && `${worker.ending}. ${worker.detail}`],
    ['It says', answer?.summary ?? answer?.question],
    ['On findings', lines(dispositions ?? [])],
  );
  const isLast = round === story.rounds.at(-1);
  const isTold = isLast && (grade?.reason === story.reason || (grade?.outcome === 'passed' && grade.proof));
  const failures = distinct(round.runs.flatMap((run) => run.failures));
  const verdicts = [
    grade &&
      card(
        ['Tests ', badge(grade.outcome)],
        [!isTold && html`<p>${prose(grade.reason)}</p>`, facts(...round.runs.map(runFact), ...changes)],
      ),
    review && reviewCard(review, story.asked.done),
  ];
  const body = [
    html`<div class="pair">${verdicts}</div>`,
    failures.length > 0 && card('Failures', failures.map(failureView)),
    (answer || (worker && worker.ending !== 'finished')) && card('The worker', work),
    await diffOf(story, round, linked),
  ];
  const summary = [grade && badge(grade.outcome), ' ', review && ['review ', badge(review.verdict)]];
  return section(
    id,
    [`Round ${round.round} `, candidate && hash(candidate)],
    isLast ? body : html`<details id="${id}-fold"><summary class="card">${summary}</summary>${body}</details>`,
  );
}

/** A test that fails in the restored tree mostly fails alike in the candidate. */
function distinct(failures: Failure[]): Failure[] {
  return [...new Map(failures.map((failure) => [failure.name, failure])).values()];
}

function failureView({ name, message, expected, actual }: Failure): Html {
  const output = (text: string | undefined): Part =>
    text !== undefined &&
    html`<pre>${text.replace(/ $/gm, '·').replace(/\r?\n/g, (end) => (end === '\n' ? '↵\n' : '␍↵\n')) || '(nothing)'}</pre>`;
  return html`<div class="failed"><code class="failure">${name}</code>${message && html`<pre>${message}</pre>`}
${facts(['Expected', output(expected)], ['Actual', output(actual)])}</div>`;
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

async function diffOf(story: Story, { round, diff, review, grade }: RoundStory, linked: boolean): Promise<Part> {
  const patches = diff ? await patchesIn(createReadStream(join(story.dir, diff))) : [];
  const notes = [
    ...findingNotes(review?.open ?? [], review?.reproductions, story.folder, patches),
    ...proofNotes(grade?.proof),
  ];
  const elsewhere = ({ start }: Patch): Part =>
    linked
      ? html`<a href="${fileUrl(story, diff as string, start + PAGE_BYTES)}">Show it as text</a>`
      : `It is in ${diff}.`;
  return diffView(patches, { id: `file-${round}`, notes, elsewhere });
}
