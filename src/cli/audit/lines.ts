import { printable } from '../../model/text.js';
import { type Span, styled } from '../output.js';

export type Line = Span[];

const LABEL_WIDTH = 11;
const MAX_VALUE_LINES = 30;

/** A label with its values. Every line of a value is indented, so that an agent's text cannot pose as another field. */
export function field(label: string, ...values: (string | false | null | undefined)[]): Line[] {
  return values
    .flatMap((value) => {
      const lines = value ? printable(value).trimEnd().split('\n') : [];
      const cut = lines.length - MAX_VALUE_LINES;
      return cut > 0 ? [...lines.slice(0, MAX_VALUE_LINES), `(${cut} more lines; --json has them)`] : lines;
    })
    .map((text, index) => ['  ', styled('dim', (index === 0 ? label : '').padEnd(LABEL_WIDTH)), text]);
}

export function short(id: string): string {
  return id.slice(0, 12);
}

/** Printing would drop an escape, along with the text that it encloses. */
export function showEscapes(text: string): string {
  return text.replaceAll(/[\u009b\u009d]/g, '\ufffd').replaceAll('\x1b', '\ufffd');
}

export function diffLines(diff: string): Line[] {
  return showEscapes(diff)
    .trimEnd()
    .split('\n')
    .map((line) => ['    ', /^[+-]/.test(line) ? styled(line.startsWith('+') ? 'green' : 'red', line) : line]);
}
