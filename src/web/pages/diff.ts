import parseDiff from 'parse-diff';
import type { Finding, Reproduction } from '../../model/formats.js';
import { describeReproduction, reproductionFor } from '../../model/spec-text.js';
import { type Html, html, type Part } from '../html.js';
import { badge, facts } from './parts.js';

export function findingCard(finding: Finding, reproductions?: Reproduction[]): Html {
  const { id, severity, file, line, claim, observed, fix } = finding;
  const seen = reproductionFor(finding, reproductions);
  return html`<div class="finding"><p>${badge(severity)} <b>${id}</b> ${file && html`<code>${file}${line && `:${line}`}</code>`} ${claim}</p>
${facts(['Observed', observed], ['Relay ran', seen && reproductionLine(seen)], ['Fix', fix])}</div>`;
}

export function reproductionLine(seen: Reproduction): Html {
  return html`<code>${seen.command}</code> ${describeReproduction(seen)} <span class="quiet">${seen.output}</span>`;
}

/** Each finding stands under its line. One whose line the diff does not show comes first. */
export function diffView(diff: string, findings: Finding[], reproductions?: Reproduction[]): Part {
  const unplaced = new Set(findings);
  const files = parseDiff(diff).map((file) => {
    const path = (file.deleted ? file.from : file.to) ?? '';
    // A reviewer gives paths from the project's folder, which may be below the repository's top.
    const own = findings.filter((one) => one.file && `/${path}`.endsWith(`/${one.file.replace(/^\.\//, '')}`));
    const under = (line: number | undefined): Html[] =>
      own
        .filter((finding) => line !== undefined && finding.line === line && unplaced.delete(finding))
        .map((finding) => html`<tr><td colspan="3" class="noted">${findingCard(finding, reproductions)}</td></tr>`);
    const rows = file.chunks.map(({ content, changes }) => [
      html`<tr class="hunk"><td colspan="3">${content}</td></tr>`,
      changes.map((change) => {
        const before = change.type === 'normal' ? change.ln1 : change.type === 'del' ? change.ln : undefined;
        const after = change.type === 'normal' ? change.ln2 : change.type === 'add' ? change.ln : undefined;
        return html`<tr class="${change.type}"><td>${before}</td><td>${after}</td><td>${change.content}</td></tr>${under(after)}`;
      }),
    ]);
    const renamed = !file.new && !file.deleted && file.from !== file.to;
    const mode = file.oldMode && file.newMode !== file.oldMode && !file.deleted && `, mode ${file.newMode}`;
    return html`<div class="file"><h4><code>${renamed && `${file.from} → `}${path}</code> <small>+${file.additions} −${file.deletions}${mode}${rows.length === 0 && ', no text to show'}</small></h4>
<table class="diff">${rows}</table></div>`;
  });
  return [[...unplaced].map((finding) => findingCard(finding, reproductions)), files];
}
