import { specSubject } from '../../model/journal.js';
import type { Need } from '../../model/need.js';
import { openFindingsOf, type Plan, planSubject } from '../../model/plan.js';
import { listed, oneLine } from '../../model/text.js';
import { describeUsage } from '../../model/usage.js';
import { chainOf } from '../../planning/chain.js';
import { knownPlan, planIds } from '../../planning/journal.js';
import { hasStep } from '../../planning/program.js';
import { type ProgramSummary, summaryOf } from '../../planning/summary.js';
import { type Html, html, type Part } from '../html.js';
import { needsAt, type Site, specUrl, subjectUrl } from '../site.js';
import type { Page } from './frame.js';
import { findingCard } from './notes.js';
import { badge, card, command, facts, hash, lines, paged, prose, row, rows, section } from './parts.js';

/** Where a plan stands, whose turn it is, and why. */
interface Standing extends Omit<ProgramSummary, 'state'> {
  state: string;
  turn: string;
  commands: string[];
}

const ENDINGS: Partial<Record<Plan['phase'], string>> = {
  accepted: 'Its result was accepted.',
  cancelled: 'It was cancelled.',
  filed: 'Its spec is in the inbox.',
};

function standingOf({ store }: Site, plan: Plan, needs: Need[]): Standing {
  const summary = summaryOf(store, plan);
  const { state, running, reason, slices } = summary;
  const standing = (word: string, turn: string, commands: string[] = []): Standing => ({
    ...summary,
    state: word,
    turn,
    commands,
  });
  const need = needs.find(({ subject }) => subject === planSubject(plan.id));
  if (need) return standing(state === 'running' ? 'waiting' : state, `Your turn. ${need.detail}`, need.commands);
  const ending = ENDINGS[plan.phase];
  if (ending) return standing(state, ending);
  if (hasStep(store, plan)) {
    const turn = `The ${plan.phase === 'planning' ? "planner's" : "acceptor's"} turn.`;
    if (running) return standing(plan.phase === 'planning' ? 'planning' : 'running', `${turn} It is at work.`);
    return standing(state === 'interrupted' ? state : 'queued', `${turn} ${reason ?? 'It has not started yet.'}`);
  }
  for (const { id } of slices) {
    const own = needs.find(({ subject }) => subject === specSubject(id));
    if (own) return standing('waiting', `Your turn, for the slice ${id}. ${own.detail}`, own.commands);
  }
  const inState = (...states: string[]): string[] =>
    slices.flatMap((one) => (states.includes(one.state) ? one.id : []));
  const merged = inState('merged').length;
  const count = `${merged} of its ${slices.length} slices ${merged === 1 ? 'is' : 'are'} merged.`;
  if (inState('running', 'queued').length > 0) return standing('in_progress', `The workers' turn. ${count}`);
  const passed = inState('passed');
  if (passed.length === 0) return standing('waiting', `No slice is running or queued. ${count}`);
  // Passed work that no daemon will merge is a need, and was told above.
  return standing('in_progress', `The daemon's turn, to merge ${listed(passed)}. ${count}`);
}

export function planRows(site: Site, plans: Plan[], needs: Need[]): Html[] {
  return plans.map((plan) => {
    const { id, state, goal, turn, slices } = standingOf(site, plan, needs);
    const main = html`<a href="${subjectUrl(planSubject(id))}">${id}</a> <span class="quiet">${oneLine(goal)}</span>
<small>${prose(oneLine(turn, 600))}</small>${slices.length > 1 && plan.phase === 'running' && sliceList(slices)}`;
    return row(state, main, 'plan');
  });
}

export function planListPage(site: Site, query: URLSearchParams): Page {
  const { items, pager } = paged(planIds(site.store), '/plans', query);
  const shown = planRows(
    site,
    items.map((id) => knownPlan(site.store, id)),
    needsAt(site),
  );
  const none = html`No plans yet. <code>relay plan 'REQUEST'</code> starts one.`;
  return {
    title: 'Plans',
    body: [html`<h1>Plans</h1>`, section('plans', 'Latest first', [rows(shown, none), pager])],
  };
}

export function planPage(site: Site, id: string): Page {
  const { home, store } = site;
  const plan = knownPlan(store, id);
  const { state, goal, turn, commands, slices, acceptance } = standingOf(site, plan, needsAt(site));
  const findings = openFindingsOf(plan);
  const chain = chainOf(home, store, id).map(
    ({ role, about, agent, outcome, usage }) =>
      html`<b>${role}</b> on ${about}: ${outcome} <small>${agent}${usage.calls > 0 && `, ${describeUsage(usage)}`}</small>`,
  );
  const body = [
    html`<div id="heading" data-live><h1>Plan ${id} ${badge(state)}</h1><p class="goal">${oneLine(goal, 600)}</p>
${card('', [html`<p>${prose(turn)}</p>`, commands.map(command)])}</div>`,
    acceptance &&
      section(
        'acceptance',
        ['Acceptance ', badge(acceptance.verdict)],
        card(
          '',
          facts(['Commit', hash(acceptance.commit)], ['Tests', acceptance.tests], ['Risks', lines(acceptance.risks)]),
        ),
      ),
    plan.rejected &&
      section('rejected', "Why the planner's last answer was refused", card('', lines(plan.rejected.problems))),
    findings.length > 0 &&
      section(
        'findings',
        'Open findings',
        findings.map((finding) => findingCard(finding)),
      ),
    slices.length > 0 && section('slices', 'Slices', card('', sliceList(slices))),
    section(
      'request',
      'Asked',
      card(
        '',
        facts(
          ['Request', html`<div class="text">${plan.request}</div>`],
          ['Done when', lines(plan.proposal?.done ?? [])],
          [
            'Answers',
            lines(plan.answers.map(({ question, answer }) => html`<span class="quiet">${question}</span> ${answer}`)),
          ],
        ),
      ),
    ),
    chain.length > 0 && section('chain', 'Who did what', card('', lines(chain))),
  ];
  return { title: `Plan ${id}`, body };
}

function sliceList(slices: ProgramSummary['slices']): Part {
  const steps = slices.map(
    ({
      id,
      state,
      depends_on,
      checkpoint,
    }) => html`<li>${state === 'draft' ? id : html`<a href="${specUrl(id)}">${id}</a>`} ${badge(state)}
${depends_on.length > 0 && html`<small>after ${depends_on.join(', ')}</small>`}
${checkpoint && html`<small>⚑ ${oneLine(checkpoint)}</small>`}</li>`,
  );
  return html`<ol class="slices">${steps}</ol>`;
}
