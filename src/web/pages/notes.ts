import { posix } from 'node:path';
import type { Finding, Proof, Reproduction } from '../../model/formats.js';
import { REPO_INSIDE } from '../../model/repo-inside.js';
import { describeReproduction, reproductionFor } from '../../model/spec-text.js';
import { type Html, html } from '../html.js';
import type { Patch } from '../patches.js';
import { badge, facts } from './parts.js';

/** Something to show at a place in a diff. */
export interface Note {
  /** From the top of the repository. Unset for the change as a whole. */
  path?: string;
  /** It stands under this line. */
  line?: number;
  /** How many lines, up to that one, no test depends on. */
  untested?: number;
  isFinding?: true;
  body: Html;
}

export function findingCard(finding: Finding, reproductions?: Reproduction[]): Html {
  const { id, severity, file, line, claim, observed, fix } = finding;
  const seen = reproductionFor(finding, reproductions);
  return html`<div class="finding"><p>${badge(severity)} <b>${id}</b> ${file && html`<code>${file}${line ? `:${line}` : ''}</code>`} ${claim}</p>
${facts(['Observed', observed], ['Relay ran', seen && reproductionLine(seen)], ['Fix', fix])}</div>`;
}

export function reproductionLine(seen: Reproduction): Html {
  return html`<code>${seen.command}</code> ${describeReproduction(seen)} <span class="quiet">${seen.output}</span>`;
}

/** A reviewer gives a path from the project's `folder`, from the repository's top, or as its sandbox has it. */
export function findingNotes(
  findings: Finding[],
  reproductions: Reproduction[] | undefined,
  folder: string,
  patches: Patch[],
): Note[] {
  const changed = new Set(patches.flatMap(({ path, from }) => [path, from]));
  const pathOf = (file: string): string => {
    if (file.startsWith(`${REPO_INSIDE}/`)) return posix.relative(REPO_INSIDE, file);
    const [inProject, fromTop] = [posix.join(folder, file), posix.normalize(file)];
    return !changed.has(inProject) && fromTop.startsWith(`${folder}/`) ? fromTop : inProject;
  };
  return findings.map((finding) => ({
    path: finding.file ? pathOf(finding.file) : undefined,
    line: finding.line || undefined,
    isFinding: true,
    body: findingCard(finding, reproductions),
  }));
}

export function proofNotes(proof: Proof | undefined): Note[] {
  const remark = (word: string, text: Html): Html => html`<div class="remark">${badge(word)} ${text}</div>`;
  const survivors = (proof?.mutation?.survivors ?? []).map(({ path, line, lines, mutation }): Note => {
    const undone =
      lines === 0
        ? 'the removed lines above put back'
        : lines === 1
          ? 'this line undone'
          : `these ${lines} lines undone`;
    const how = mutation ? html`the change <code>${mutation}</code> on this line` : undone;
    return {
      path,
      line: line + Math.max(lines - 1, 0),
      untested: lines,
      body: remark('untested', html`The visible tests still pass with ${how}.`),
    };
  });
  const oddities = (proof?.oddities ?? []).map(({ path, line, kind, text }): Note => {
    const what = kind === 'runner' ? 'looks for the test runner or Relay' : "holds a test's literal";
    return { path, line, body: remark('worth_a_look', html`This line ${what}: <code>${text}</code>`) };
  });
  return [...survivors, ...oddities];
}
