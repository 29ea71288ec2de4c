import { styleText } from 'node:util';
import { oneLine, printable } from '../model/text.js';

type Style = Parameters<typeof styleText>[0];

/** Text whose only control sequences are Relay's own. */
export class Styled {
  constructor(
    readonly style: Style,
    readonly text: string,
  ) {}
}

export type Span = string | Styled;

export function styled(style: Style, text: string): Styled {
  return new Styled(style, text);
}

export function render(spans: Span[], stream: NodeJS.WriteStream): string {
  const colour = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return spans
    .map((span) => {
      if (typeof span === 'string') return printable(span);
      return colour ? styleText(span.style, printable(span.text), { validateStream: false }) : printable(span.text);
    })
    .join('');
}

/** One line of data. Everything printed passes through here, so no agent's text can steer the terminal. */
export function print(...spans: Span[]): void {
  process.stdout.write(`${render(spans, process.stdout)}\n`);
}

/** One line of commentary, on standard error. */
export function note(...spans: Span[]): void {
  process.stderr.write(`${render(spans, process.stderr)}\n`);
}

export function printJson(value: unknown): void {
  printJsonText(JSON.stringify(value, null, 2));
}

export function printJsonText(json: string): void {
  // JSON escapes C0 controls, but not the C1 ones that terminals also obey.
  const escaped = json.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
  process.stdout.write(`${escaped}\n`);
}

/** Aligned columns, a line to a row. With no rows, nothing. */
export function printTable(header: string[], rows: string[][]): void {
  if (rows.length === 0) return;
  const cells = [header, ...rows].map((row) => row.map((cell) => oneLine(cell)));
  const widths = header.map((_title, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const [first = '', ...lines] = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd((widths[column] ?? 0) + 2))
      .join('')
      .trimEnd(),
  );
  print(styled('bold', first));
  for (const line of lines) print(line);
}
