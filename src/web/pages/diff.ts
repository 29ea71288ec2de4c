import { setImmediate } from 'node:timers/promises';
import bytes from 'bytes';
import type parseDiff from 'parse-diff';
import { counted } from '../../model/text.js';
import { colouredLines } from '../colour.js';
import { type Html, html, type Part } from '../html.js';
import type { Patch } from '../patches.js';
import type { Note } from './notes.js';
import { quiet } from './parts.js';

/** Beyond this much of a diff, it is plain text. */
const MAX_COLOURED_BYTES = 256 * 1024;
/** Beyond this many files, only those with a note are shown. */
const MAX_FILES = 500;

export interface DiffOptions {
  /** Starts the id of each file's heading. */
  id: string;
  notes?: Note[];
  /** Where a folded file can be read. */
  elsewhere?(patch: Patch): Part;
}

/** A list of the files, then each file with its notes at their lines. */
export async function diffView(all: Patch[], { id, notes = [], elsewhere }: DiffOptions): Promise<Part> {
  const byPath = new Map(all.flatMap((patch) => (patch.from ? [[patch.from, patch] as const] : [])));
  for (const patch of all) byPath.set(patch.path, patch);
  const notesOn = (patch: Patch): Note[] => notes.filter(({ path }) => byPath.get(path ?? '') === patch);
  const patches = all.filter((patch, index) => index < MAX_FILES || notesOn(patch).length > 0);
  const files: Html[] = [];
  let room = MAX_COLOURED_BYTES;
  for (const [index, patch] of patches.entries()) {
    if (patch.file) room -= patch.size;
    const folded = !patch.file && quiet(['This file is too large to show here. ', elsewhere?.(patch)]);
    files.push(
      fileBox(
        `${id}-${index}`,
        [nameOf(patch), ' ', sizeOf(patch)],
        [folded, await rowsOf(patch, notesOn(patch), room >= 0)],
      ),
    );
    await setImmediate();
  }
  const strays = notes.filter(({ path }) => !byPath.has(path ?? ''));
  const others = [...new Set(strays.map(({ path }) => path))].map((path, index) =>
    fileBox(
      `${id}-other-${index}`,
      path ? html`<code>${path}</code> <small>not changed</small>` : 'On the change as a whole',
      table(strays.filter((note) => note.path === path).map(noteRow)),
    ),
  );
  const list = patches.map((patch, index) => {
    const findings = notesOn(patch).filter(({ isFinding }) => isFinding).length;
    const isUntested = notesOn(patch).some(({ untested }) => untested !== undefined);
    return html`<li><a href="#${id}-${index}">${nameOf(patch)}</a> ${findings > 0 && html`<span class="badge bad">${counted(findings, 'finding')}</span>`}
${isUntested && html`<span class="badge wait">untested code</span>`} ${sizeOf(patch)}</li>`;
  });
  return [
    patches.length > 1 && html`<ul class="card files" aria-label="Changed files">${list}</ul>`,
    files,
    others,
    all.length > patches.length &&
      quiet(`${counted(all.length - patches.length, 'more file')} changed. \`relay diff\` shows them.`),
  ];
}

function nameOf({ path, from }: Patch): Html {
  return html`<code>${from && `${from} → `}${path}</code>`;
}

function sizeOf({ change, isBinary, mode, file, size }: Patch): Html {
  const amount = isBinary ? 'binary' : file ? `+${file.additions} −${file.deletions}` : bytes(size);
  return html`<small>${[change !== 'changed' && change, mode && `mode ${mode}`, amount].filter(Boolean).join(', ')}</small>`;
}

function fileBox(id: string, title: Part, body: Part): Html {
  return html`<details class="file" id="${id}" open><summary>${title}</summary>${body}</details>`;
}

function table(rows: Part[]): Part {
  return rows.length > 0 && html`<table class="diff">${rows}</table>`;
}

function noteRow({ body }: Note): Html {
  return html`<tr><td colspan="3" class="noted">${body}</td></tr>`;
}

/** A note on a line that the diff does not show stands where that line would be. */
async function rowsOf(patch: Patch, notes: Note[], withColour: boolean): Promise<Part> {
  // The lines of a file that is gone, or of a name that is, have only their old numbers.
  const isOld = ({ path }: Note): boolean => patch.change === 'removed' || path !== patch.path;
  const left = new Set(notes.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)));
  const upTo = (before: number | undefined, after: number | undefined): Html[] =>
    [...left]
      .filter((note) => (note.line ?? 0) <= ((isOld(note) ? before : after) ?? -1) && left.delete(note))
      .map(noteRow);
  const isUntested = (number: number): boolean =>
    notes.some(({ line = 0, untested = 0 }) => number <= line && number > line - untested);

  const rows: Part[] = [];
  for (const { content, changes, oldStart, newStart } of patch.file?.chunks ?? []) {
    rows.push(...upTo(oldStart - 1, newStart - 1), html`<tr class="hunk"><td colspan="3">${content}</td></tr>`);
    // The others say that a file ends with no newline.
    const lines = changes.filter((change) => !change.content.startsWith('\\'));
    const texts = await textsOf(withColour ? patch.path : '', lines);
    for (const change of changes) {
      if (!texts.has(change)) {
        rows.push(html`<tr class="hunk"><td colspan="3">${change.content}</td></tr>`);
        continue;
      }
      const before = change.type === 'normal' ? change.ln1 : change.type === 'del' ? change.ln : undefined;
      const after = change.type === 'normal' ? change.ln2 : change.type === 'add' ? change.ln : undefined;
      const marked = after !== undefined && isUntested(after) && ' untested';
      rows.push(
        html`<tr class="${change.type}${marked}"><td>${before}</td><td>${after}</td><td>${texts.get(change)}</td></tr>`,
      );
      rows.push(...upTo(before, after));
    }
  }
  return table([...rows, ...[...left].map(noteRow)]);
}

/** Each side is coloured by itself, since a mix of the two would not parse. */
async function textsOf(path: string, lines: parseDiff.Change[]): Promise<Map<parseDiff.Change, Html>> {
  const texts = new Map<parseDiff.Change, Html>();
  for (const other of ['add', 'del']) {
    const side = lines.filter(({ type }) => type !== other);
    const coloured = await colouredLines(
      path,
      side.map(({ content }) => content.slice(1).replace(/\r$/, '')),
    );
    for (const [index, change] of side.entries()) texts.set(change, coloured[index] as Html);
  }
  return texts;
}
