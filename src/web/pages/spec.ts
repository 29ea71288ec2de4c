import type { Story } from '../../audit/story.js';
import { specSubject } from '../../model/journal.js';
import type { SpecRecord } from '../../model/spec-record.js';
import { html } from '../html.js';
import { needsAt, type Site, specUrl } from '../site.js';
import { attemptHeading, attemptSections } from './attempt.js';
import type { Page } from './frame.js';
import { badge, command, prose, section } from './parts.js';

/** Where a spec stands, around one of its attempts if it has any. */
export async function specPage(site: Site, record: SpecRecord, story: Story | undefined): Promise<Page> {
  const { id, state, reason, attempts, inbox, pull_request } = record;
  const offered: Partial<Record<SpecRecord['state'], string[]>> = {
    passed: [`relay merge ${id}`],
    cancelled: [`relay retry ${id}`],
  };
  const commands = needsAt(site).find(({ subject }) => subject === specSubject(id))?.commands ?? offered[state] ?? [];
  const tabs = Array.from({ length: attempts }, (_, index) => index + 1).map(
    (number) =>
      html`<a href="${specUrl(id, number)}" aria-current="${number === story?.attempt ? 'page' : 'false'}">Attempt ${number}</a>`,
  );
  const request = /^https?:\/\//.test(pull_request ?? '') && html` <a href="${pull_request}">Pull request</a>`;
  const standing = html`<div id="standing" data-live>${attempts > 1 && html`<nav class="tabs" aria-label="Attempts">${tabs}</nav>`}
<div class="card"><p>The spec is now ${badge(state)} ${reason !== story?.reason && prose(reason)}${request}</p>${commands.map(command)}</div></div>`;
  if (!story) return { title: id, body: [html`<h1>${id}</h1><p class="goal">${inbox.goal}</p>`, standing] };

  // The browser asks for this apart, since it reads every file of the attempt.
  const source = `${specUrl(id, story.attempt)}/verification?outcome=${story.outcome}`;
  const evidence = section(
    'evidence',
    'Evidence',
    html`<div class="card" role="status" data-source="${source}">Verifying…</div>`,
  );
  const body = [attemptHeading(story), standing, evidence, await attemptSections(story, true)];
  return { title: `${id}/${story.attempt}`, body, streaming: story.outcome === 'open' };
}
