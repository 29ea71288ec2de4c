import type { Need } from '../../model/need.js';
import { describeSuspension, INTERRUPTED_REASON } from '../../model/setback.js';
import { counted, oneLine, shellQuote } from '../../model/text.js';
import { isDriven, reproductionsOf, type Thread, type Turn, threadSubject } from '../../model/thread.js';
import { knownThread, threadNames } from '../../threads/journal.js';
import { type Html, html } from '../html.js';
import { commandAt, needsAt, type Site, subjectUrl } from '../site.js';
import type { Page } from './frame.js';
import { findingCard } from './notes.js';
import { badge, card, command, facts, hash, lines, moment, paged, prose, quiet, row, rows, section } from './parts.js';

/** Where a thread stands, whose turn it is, and why. */
interface Standing {
  state: string;
  turn: string;
  commands?: string[];
}

function standingOf(site: Site, thread: Thread, needs: Need[]): Standing {
  const { name, state, next, seats, run, work } = thread;
  const subject = threadSubject(name);
  const need = needs.find((one) => one.subject === subject);
  if (need) return { state: 'your_turn', turn: `Your turn. ${need.detail}`, commands: need.commands };
  if (state === 'approved') return { state, turn: `Commit ${work?.commit.slice(0, 12)} was approved.` };
  if (state === 'abandoned') return { state, turn: 'It was closed without an approval.' };
  const turn = `The ${next}'s turn (${seats[next]?.name ?? 'the seat is free'}). ${dutyOf(thread)}`;
  if (!isDriven(thread))
    return { state: 'waiting', turn, commands: [commandAt(site, `relay thread show ${shellQuote(name)}`)] };
  if (site.store.isHeld(subject)) return { state: 'running', turn };
  if (run.running) return { state: 'interrupted', turn: `${turn} ${INTERRUPTED_REASON}` };
  return {
    state: 'queued',
    turn: `${turn} ${run.suspension ? describeSuspension(run.suspension) : 'Its agent has not started yet.'}`,
  };
}

function dutyOf({ next, work, pass, open }: Thread): string {
  if (next === 'reviewer') return `Commit ${work?.commit.slice(0, 12)} was handed over.`;
  if (pass) return 'The work has passed, and the thread can be closed.';
  if (open.length > 0) return `It has ${counted(open.length, 'open finding')} to answer.`;
  return work ? 'The work was handed back.' : 'No work has been handed over yet.';
}

export function threadRows(site: Site, threads: Thread[], needs: Need[]): Html[] {
  return threads.map((thread) => {
    const { state, turn } = standingOf(site, thread, needs);
    const main = html`<a href="${subjectUrl(threadSubject(thread.name))}">${thread.name}</a> <span class="quiet">${oneLine(thread.goal)}</span>
<small>${prose(oneLine(turn, 600))}</small>`;
    return row(state, main, `thread · ${counted(thread.turns.length, 'turn')}`);
  });
}

export function threadListPage(site: Site, query: URLSearchParams): Page {
  const { items, pager } = paged(threadNames(site.store), '/threads', query);
  const listed = threadRows(
    site,
    items.map((name) => knownThread(site.store, name)),
    needsAt(site),
  );
  const none = html`No threads yet. <code>relay thread new</code> or <code>relay review</code> starts one.`;
  return {
    title: 'Threads',
    body: [html`<h1>Threads</h1>`, section('threads', 'Latest first', [rows(listed, none), pager])],
  };
}

export function threadPage(site: Site, name: string): Page {
  const thread = knownThread(site.store, name);
  const { goal, done, branch, seats, open, turns } = thread;
  const { state, turn, commands = [] } = standingOf(site, thread, needsAt(site));
  const body = [
    html`<div id="heading" data-live><h1>Thread ${name} ${badge(state)}</h1><p class="goal">${goal}</p>
${card('', [html`<p>${prose(turn)}</p>`, commands.map(command)])}</div>`,
    open.length > 0 &&
      section(
        'findings',
        'Open findings',
        open.map((finding) => findingCard(finding, reproductionsOf(thread))),
      ),
    section('turns', 'Turns, latest first', turns.length > 0 ? turns.toReversed().map(turnCard) : quiet('None yet.')),
    section(
      'asked',
      'Asked',
      card(
        '',
        facts(
          ['Done when', lines(done)],
          ['Branch', branch],
          ['Producer', seats.producer?.name],
          ['Reviewer', seats.reviewer?.name],
        ),
      ),
    ),
  ];
  return { title: `Thread ${name}`, body };
}

function turnCard({ number, by, seat, at, work, input }: Turn): Html {
  const { kind, text, review, dispositions = [], verified, next } = input;
  return card(
    html`${number}. ${kind} ${review && badge(review.verdict)} <small>by ${by} (${seat}), ${moment(at)}</small>`,
    [
      text && html`<p class="text">${text}</p>`,
      facts(
        ['Commit', work && hash(work.commit)],
        [
          'Findings',
          lines((review?.findings ?? []).map(({ id, severity, claim }) => html`${badge(severity)} ${id} ${claim}`)),
        ],
        ['On findings', lines(dispositions.map(({ finding, action, note }) => `${finding} ${action}. ${note ?? ''}`))],
        ['Checked', (review?.checked ?? verified?.ran)?.join('; ')],
        ['Next', next?.task],
      ),
    ],
  );
}
