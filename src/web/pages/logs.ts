import { join } from 'node:path';
import bytes from 'bytes';
import { readableLine } from '../../agents/transcript.js';
import { type Story, standingOf } from '../../audit/story.js';
import { logsIn, speakerOf, unlessDiscarded } from '../../evidence/logs.js';
import { InputError } from '../../model/errors.js';
import { type Excerpt, excerptOf } from '../excerpt.js';
import { type Html, html, type Part } from '../html.js';
import { fileUrl, specUrl } from '../site.js';
import type { Page } from './frame.js';
import { quiet, section } from './parts.js';

const TRANSCRIPT_BYTES = 128 * 1024;
const LOG_BYTES = 8 * 1024;
export const PAGE_BYTES = 256 * 1024;

/** The end of every log, with the transcripts open. `linked`: a server is there to give the rest. */
export async function logSections(story: Story, linked: boolean): Promise<Part> {
  const logs = logsIn(story.dir).filter(({ size }) => size > 0);
  const shown = async (file: string, most: number, open: boolean): Promise<Part> => {
    const excerpt = await excerptOf(join(story.dir, file), most).catch(unlessDiscarded);
    if (!excerpt) return undefined;
    const earlier = linked
      ? html`<a href="${fileUrl(story, file, excerpt.start)}">Earlier</a>`
      : 'The evidence has it all.';
    return html`<details class="card" id="log-${file}" ${open && 'open'}><summary><code>${file}</code> <small>${bytes(excerpt.size)}</small></summary>
${excerpt.start > 0 && quiet(html`The last ${bytes(excerpt.size - excerpt.start)}. ${earlier}`)}${logText(story, file, excerpt)}</details>`;
  };
  const transcripts = logs.filter(({ file }) => speakerOf(file, story));
  const others = logs.filter(({ file }) => !speakerOf(file, story));
  const [said, printed] = await Promise.all([
    Promise.all(transcripts.map(({ file }) => shown(file, TRANSCRIPT_BYTES, true))),
    Promise.all(others.map(({ file }) => shown(file, LOG_BYTES, false))),
  ]);
  return [
    section('transcripts', 'Transcripts', said.length > 0 ? said : quiet('No agent has said anything.')),
    section('logs', 'Setup and test output', printed.length > 0 ? printed : quiet('The commands printed nothing.')),
  ];
}

/** One stretch of a log or a diff. Only a file that the attempt's page names is read. */
export async function fileExcerptPage(story: Story, query: URLSearchParams): Promise<Page> {
  const path = query.get('path') ?? '';
  const known = [...logsIn(story.dir).map(({ file }) => file), ...story.rounds.map(({ diff }) => diff)];
  if (!known.includes(path)) throw new InputError(`This attempt has no log or diff ${path}.`);
  const upTo = Math.trunc(Number(query.get('end')));
  const excerpt = await excerptOf(join(story.dir, path), PAGE_BYTES, upTo > 0 ? upTo : undefined);
  const { start, end, size } = excerpt;
  const link = (label: string, to?: number): Html => html`<a href="${fileUrl(story, path, to)}">${label}</a>`;
  const pager = html`<p class="pager">${start > 0 && [link('Start', PAGE_BYTES), link('← Earlier', start)]}
${end < size && [link('Later →', end + PAGE_BYTES), link('End')]}</p>`;
  const body = html`<h1><a href="${specUrl(story.spec, story.attempt)}">${story.spec}/${story.attempt}</a> <code>${path}</code></h1>
${section('excerpt', `Bytes ${start} to ${end} of ${size}`, [pager, logText(story, path, excerpt)])}`;
  return { title: path, body, streaming: standingOf(story) === 'running' };
}

function logText(story: Story, file: string, { text }: Excerpt): Html {
  const agent = speakerOf(file, story);
  const said = (line: string): Part => {
    const readable = readableLine(agent as string, line);
    return readable !== undefined && (readable.startsWith('$ ') ? html`<b>${readable}</b>\n` : `${readable}\n`);
  };
  const content = agent ? text.trimEnd().split('\n').map(said) : text;
  return html`<div class="log" id="text-${file}" tabindex="0" role="region" aria-label="${file}"><pre>${content}</pre></div>`;
}
