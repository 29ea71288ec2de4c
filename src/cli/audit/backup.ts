import bytes from 'bytes';
import { backUp } from '../../backup/backup.js';
import { findHome } from '../../config/home.js';
import { packagePath } from '../../host/package.js';
import { counted } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { onSignals } from '../signals.js';

export async function backup(given: string, options: CommonOptions): Promise<void> {
  const home = findHome(options.home);
  if (process.stderr.isTTY) note('Copying and verifying the home...');
  const written = await backUp(home, given, onSignals().first);
  const { file, verification, branches_problem } = written;
  const warn = (text: string): void => note(styled('yellow', 'Warning: '), text);
  if (branches_problem) warn(`the repository's branches are not in it. ${branches_problem}`);
  if (!verification.ok) {
    warn(`the copy has ${counted(verification.problems.length, 'problem')}. \`relay verify\` shows the home's.`);
    process.exitCode = 1;
  }
  if (options.json) return printJson(written);
  print(`Wrote ${file} (${bytes(written.bytes)})${verification.ok ? ', and verified the copy' : ''}.`);
  print('It holds the evidence key, relay.yaml and hidden tests. Keep it private.');
  print(`${packagePath('docs/backup.md')} has the steps to restore it.`);
}
