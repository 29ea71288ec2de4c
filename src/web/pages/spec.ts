import { attemptStory, standingOf } from '../../audit/story.js';
import { specSubject } from '../../model/journal.js';
import type { SpecStatus } from '../../model/spec-record.js';
import { html } from '../html.js';
import { attemptAt, commandAt, needsAt, type Site, specUrl } from '../site.js';
import { attemptHeading, attemptSections } from './attempt.js';
import { evidenceStamp } from './evidence.js';
import type { Page } from './frame.js';
import { badge, card, command, prose, section } from './parts.js';

/** Where a spec stands, around one of its attempts if it has any. */
export async function specPage(site: Site, id: string, number: string): Promise<Page> {
  const { attempt } = attemptAt(site, id, number);
  const story = attempt > 0 ? await attemptStory(site, id, attempt) : undefined;
  const { state, reason, attempts, goal, pull_request } = site.store.status(id) as SpecStatus;
  const offered: Partial<Record<SpecStatus['state'], string[]>> = {
    passed: [`relay merge ${id}`],
    cancelled: [`relay retry ${id}`],
  };
  const commands =
    needsAt(site).find(({ subject }) => subject === specSubject(id))?.commands ??
    (offered[state] ?? []).map((one) => commandAt(site, one));
  const tabs = Array.from({ length: attempts }, (_, index) => index + 1).map(
    (one) =>
      html`<a href="${specUrl(id, one)}" aria-current="${one === attempt ? 'page' : 'false'}">Attempt ${one}</a>`,
  );
  const compare = html`<a href="${specUrl(id)}/compare?a=${Math.max(attempt - 1, 1)}&b=${Math.max(attempt, 2)}">Compare</a>`;
  const request = /^https?:\/\//.test(pull_request ?? '') && html` <a href="${pull_request}">Pull request</a>`;
  const now = html`<p>The spec is now ${badge(state)} ${reason !== story?.reason && prose(reason)}${request}</p>`;
  const standing = html`<div id="standing" data-live>${attempts > 1 && html`<nav class="tabs" aria-label="Attempts">${tabs}${compare}</nav>`}
${card('', [now, commands.map(command)])}</div>`;
  if (!story)
    return {
      title: id,
      body: [html`<div id="heading" data-live><h1>${id}</h1><p class="goal">${goal}</p></div>`, standing],
    };

  // The browser asks for this apart, since it reads every file of the attempt. A new stamp makes it ask again.
  const stamp = story.outcome === 'open' ? 'open' : evidenceStamp(site.home, story);
  const source = `${specUrl(id, attempt)}/verification?stamp=${stamp}`;
  const evidence = section(
    'evidence',
    'Evidence',
    html`<div class="card" role="status" data-source="${source}">Verifying…</div>`,
    'always',
  );
  return {
    title: `${id}/${attempt}`,
    body: [attemptHeading(story), standing, await attemptSections(story, evidence, true)],
    streaming: standingOf(story) === 'running',
    version: `${specUrl(id, attempt)}/version`,
  };
}
