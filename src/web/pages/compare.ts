import { type Story, standingOf } from '../../audit/story.js';
import { diffText } from '../../git/diff.js';
import { proofText } from '../../model/proof-text.js';
import { describeFinding } from '../../model/spec-text.js';
import { counted, listed } from '../../model/text.js';
import { describeUsage } from '../../model/usage.js';
import { type Html, html, type Part } from '../html.js';
import { patchesIn } from '../patches.js';
import { attemptAt, type Site, specUrl, storyAt } from '../site.js';
import { agentName } from './attempt.js';
import { diffView } from './diff.js';
import type { Page } from './frame.js';
import { badge, card, duration, facts, hash, lines, prose, quiet, section } from './parts.js';

/** Two attempts of a spec beside each other, and the diff from one's work to the other's. */
export async function comparePage(site: Site, query: URLSearchParams, id: string): Promise<Page> {
  const { attempts } = attemptAt(site, id, '').record;
  const a = await storyAt(site, id, query.get('a') ?? String(Math.max(attempts - 1, 1)));
  const b = await storyAt(site, id, query.get('b') ?? String(attempts));
  const choice = (name: string, chosen: number): Html => {
    const options = Array.from({ length: attempts }, (_, index) => index + 1).map(
      (one) => html`<option value="${one}" ${one === chosen && 'selected'}>Attempt ${one}</option>`,
    );
    return html`<select name="${name}" aria-label="${name === 'a' ? 'From' : 'To'}">${options}</select>`;
  };
  const body = [
    html`<div id="heading" data-live><h1><a href="${specUrl(id)}">${id}</a> <span class="quiet">${a.attempt} against ${b.attempt}</span></h1><p class="goal">${b.asked.goal}</p>
<form action="${specUrl(id)}/compare">${choice('a', a.attempt)}${choice('b', b.attempt)}<button>Compare</button></form></div>`,
    section('attempts', 'Attempts', html`<div class="pair">${[a, b].map(attemptCard)}</div>`),
    section(
      'difference',
      `From the work of attempt ${a.attempt} to that of attempt ${b.attempt}`,
      await difference(site, a, b),
    ),
  ];
  return { title: `${id}: ${a.attempt} against ${b.attempt}`, body };
}

function attemptCard(story: Story): Html {
  const { spec, attempt, rounds, reason, outcome, launched_at, finished_at, cost } = story;
  const { grade, review, touched = [] } = rounds.at(-1) ?? {};
  const proof = grade?.proof && proofText(grade.proof, { isOwner: true });
  return card(
    html`<a href="${specUrl(spec, attempt)}">Attempt ${attempt}</a> ${badge(standingOf(story))}`,
    facts(
      ['Why', !(outcome === 'passed' && proof) && prose(reason)],
      ['Proof', proof && lines(Object.values(proof).filter(Boolean).map(prose))],
      ['Review', review && [badge(review.verdict), lines(review.open.map(describeFinding))]],
      ['Feedback', lines(story.feedback.map(({ text }) => text))],
      [
        'Files',
        listed(
          touched.map(({ path }) => path),
          20,
        ),
      ],
      ['Worker', `${agentName(story.worker)}, in ${counted(rounds.length, 'round')}`],
      ['Base', hash(story.base)],
      ['Cost', cost.total.calls > 0 ? describeUsage(cost.total) : 'no model calls'],
      ['Time', finished_at && duration(Date.parse(finished_at) - Date.parse(launched_at))],
    ),
  );
}

async function difference({ repository }: Site, a: Story, b: Story): Promise<Part> {
  const lacking = [a, b].find(({ candidate }) => !candidate);
  if (lacking) return quiet(`Attempt ${lacking.attempt} has no graded commit.`);
  const hasMoved = a.base !== b.base;
  const touched = [a, b].flatMap(({ rounds }) => rounds.findLast(({ candidate }) => candidate)?.touched ?? []);
  const paths = hasMoved ? [...new Set(touched.map(({ path }) => path))] : undefined;
  const patches = await patchesIn([await diffText(repository, a.candidate as string, b.candidate as string, paths)]);
  return [
    hasMoved &&
      quiet(
        "The base moved between them. Only files that either attempt touched are shown, with the base's changes to those files.",
      ),
    patches.length > 0 ? await diffView(patches, { id: 'file' }) : quiet('The work is the same.'),
  ];
}
