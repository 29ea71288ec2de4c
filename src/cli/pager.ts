import { execa } from 'execa';
import { showEscapes } from './audit/lines.js';
import type { Styled } from './output.js';
import { render, styled } from './output.js';

type Style = Styled['style'];

const STYLES: [RegExp, Style][] = [
  [/^(?:diff --git |index |--- (?:a\/|"a\/|\/dev\/null)|\+\+\+ (?:b\/|"b\/|\/dev\/null))/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
];

/** A program that the owner has set for git, as a shell command. */
export async function gitProgram(repo: string, name: 'GIT_PAGER' | 'GIT_EDITOR'): Promise<string | undefined> {
  const { stdout, failed } = await execa('git', ['-C', repo, 'var', name], { reject: false });
  return failed ? undefined : stdout;
}

/** A patch that cannot steer a terminal. An escape is shown, and a CR at a line's end is kept, so that the patch applies. */
export function renderPatch(patch: string, stream: NodeJS.WriteStream): string {
  const lines = patch.replace(/\n$/, '').split('\n');
  return lines
    .map((line) => {
      const text = showEscapes(line.replace(/\r$/, ''));
      const style = STYLES.find(([pattern]) => pattern.test(text))?.[1];
      return `${render([style ? styled(style, text) : text], stream)}${line.endsWith('\r') ? '\r' : ''}\n`;
    })
    .join('');
}

/** On a terminal it goes through the pager that git would use, with git's defaults for that. */
export async function pagePatch(repo: string, patch: string): Promise<void> {
  const input = renderPatch(patch, process.stdout);
  const pager = process.stdout.isTTY && (await gitProgram(repo, 'GIT_PAGER'));
  const env = { LESS: process.env.LESS ?? 'FRX', LV: process.env.LV ?? '-c' };
  // Ctrl-C is for the pager, which would otherwise be left holding the terminal.
  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  const paged =
    pager && (await execa('sh', ['-c', pager], { input, env, stdout: 'inherit', stderr: 'inherit', reject: false }));
  process.off('SIGINT', ignore);
  if (!paged || paged.exitCode === 127) process.stdout.write(input);
}
