import { createInterface } from 'node:readline/promises';
import { printable } from '../model/text.js';

export function atTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Asks for a yes or a no. With no terminal, or where input ends, the answer is no. */
export async function confirm(question: string, byDefault = false): Promise<boolean> {
  if (!atTerminal()) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('no')));
  const asked = terminal.question(`${printable(question)} ${byDefault ? '[Y/n]' : '[y/N]'} `).catch(() => 'no');
  const answer = (await Promise.race([asked, closed])).trim();
  terminal.close();
  return answer === '' ? byDefault : /^y(es)?$/i.test(answer);
}
