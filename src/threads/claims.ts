import { InputError } from '../model/errors.js';
import type { Finding } from '../model/formats.js';

const MAX_CLAIMS = 200;
const ITEM = /^(?:[-*+•]|\d+[.)])\s+/;

/** Pasted feedback as findings to be checked: one for each list item or paragraph. Indented lines and code stay with theirs. */
export function claimsIn(feedback: string, firstNumber: number): Finding[] {
  const claims: string[][] = [];
  let fenced = false;
  let afterGap = true;
  for (const line of feedback.split(/\r\n|\r|\n/)) {
    const isFence = line.trimStart().startsWith('```');
    const isHeading = !fenced && /^#+\s/.test(line);
    if (!fenced && (!line.trim() || isHeading)) {
      afterGap = true;
      continue;
    }
    const begins = !fenced && !isFence && (ITEM.test(line) || (afterGap && !/^\s/.test(line)));
    if (begins || claims.length === 0) claims.push([line.replace(ITEM, '')]);
    else claims.at(-1)?.push(line);
    if (isFence) fenced = !fenced;
    afterGap = false;
  }
  if (claims.length === 0 || claims.length > MAX_CLAIMS)
    throw new InputError(`The feedback holds ${claims.length} claims; it needs from 1 to ${MAX_CLAIMS}.`, {
      fix: 'Give one claim to a list item or paragraph.',
    });
  return claims.map((lines, index) => ({
    id: `C${firstNumber + index}`,
    severity: 'should',
    claim: lines.join('\n').trim(),
  }));
}
