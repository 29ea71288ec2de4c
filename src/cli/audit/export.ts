import bytes from 'bytes';
import { exportAttempt } from '../../audit/export.js';
import { findHome } from '../../config/home.js';
import { shellQuote } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { knownAttempt, parseAttemptName, withStore } from './target.js';

export async function exportCommand(target: string, options: CommonOptions & { output: string }): Promise<void> {
  const home = findHome(options.home);
  const { spec, attempt } = await withStore(home, (store) => knownAttempt(store, parseAttemptName(target)));
  if (process.stderr.isTTY) note(`Packing ${spec}/${attempt} with the history of its base...`);
  const exported = await exportAttempt(home, spec, attempt, options.output);
  const hidden = exported.hidden > 0 ? `hidden tests and checks (${exported.hidden})` : 'hidden tests, if it has any';
  note(
    styled('yellow', 'Warning: '),
    `the file holds the base's whole history, the transcripts, and the spec with its ${hidden}. Keep it from agents.`,
  );
  if (options.json) return printJson(exported);
  print(`Wrote ${spec}/${attempt} to ${exported.file} (${bytes(exported.bytes)}).`);
  print(`Send ${home.evidencePub} by another route. The auditor runs:`);
  print(`  relay verify ${shellQuote(exported.file)} --key evidence.pub`);
}
