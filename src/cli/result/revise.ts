import { existsSync, statSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { admitForFeedback, giveFeedback, MAX_FEEDBACK } from '../../attempt/revise.js';
import { findHome } from '../../config/home.js';
import { decodeText } from '../../config/typed/source.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
import { refreshInbox } from '../../daemon/inbox.js';
import { settle } from '../../daemon/settle.js';
import { withRuntime } from '../../jobs/runtime.js';
import { redactorFor } from '../../jobs/session.js';
import type { Config } from '../../model/config.js';
import { InputError, Refusal } from '../../model/errors.js';
import { specSubject } from '../../model/journal.js';
import { shellQuote } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { atTerminal } from '../confirm.js';
import { note, print, printJson } from '../output.js';
import { signFeedback } from '../owner/feedback.js';
import { gitProgram } from '../pager.js';
import { readInput } from '../threads/input.js';
import { knownSpec } from '../work/current.js';
import { stateSpan } from '../work/status-table.js';

interface ReviseOptions extends CommonOptions {
  file?: string;
  key?: string;
}

const SCISSORS = '# ------------------------ >8 ------------------------';

export async function revise(id: string, given: string | undefined, options: ReviseOptions): Promise<void> {
  const home = findHome(options.home);
  await withRuntime(home, async (runtime) => {
    const { store, config } = runtime;
    await refreshInbox(runtime);
    const { sha256, authority } = await admitForFeedback(runtime, knownSpec(store, id));
    const draft = join(home.run, `${id}.feedback.md`);
    const text = (await feedbackText(config, id, given, options.file, draft)).replaceAll(/\r\n?/g, '\n').trim();
    if (!text)
      throw new InputError('The feedback is empty, so nothing was done.', {
        fix: `Give it in quotes: relay revise ${id} 'TEXT'`,
      });
    if (text.length > MAX_FEEDBACK)
      throw new InputError(`The feedback has ${text.length} characters, and may have ${MAX_FEEDBACK}.`);
    if ((await redactorFor(config))(text) !== text)
      throw new InputError('The feedback holds a secret, and would put it in the evidence.', { fix: 'Take it out.' });

    const signs = authority.kind === 'approval' || options.key;
    const signed = signs ? await signFeedback(home, { spec: id, sha256 }, text, options) : undefined;
    await giveFeedback(runtime, id, sha256, { text, signed });
    await rm(draft, { force: true });
    settle(store);

    const record = knownSpec(store, id);
    const next = record.open
      ? 'Its worker is given your feedback now.'
      : `A worker goes on from ${record.seed ? 'its work' : 'the base'}, with your feedback.`;
    if (options.json) printJson(store.status(record.id));
    else print(`${id} is `, stateSpan(record.state), `. ${next}`);
    if (record.state === 'queued' && !daemonStatus(home, store).running && !store.leases.holder(specSubject(id)))
      note('No daemon is running. `relay daemon` starts one.');
  });
}

async function feedbackText(
  { repo }: Config,
  id: string,
  given: string | undefined,
  file: string | undefined,
  draft: string,
): Promise<string> {
  if (given !== undefined && file !== undefined)
    throw new InputError('Give the feedback as text or with --file, not both.');
  const source = given === '-' ? given : file;
  if (source !== undefined) {
    const { bytes, name } = await readInput(source);
    return decodeText(bytes, name);
  }
  if (given !== undefined && !(existsSync(given) && statSync(given).isFile())) return given;
  if (given !== undefined)
    throw new InputError(`${given} is a file, and the worker would be given only its name.`, {
      fix: `To give its text: relay revise ${id} --file ${shellQuote(given)}`,
    });
  return fromEditor(repo, id, draft);
}

/** The draft stays until the feedback has been taken, so that a failure to sign loses nothing. */
async function fromEditor(repo: string, id: string, draft: string): Promise<string> {
  const named = ['GIT_EDITOR', 'VISUAL', 'EDITOR'].some((name) => process.env[name]);
  const editor = (named || atTerminal()) && (await gitProgram(repo, 'GIT_EDITOR'));
  if (!editor)
    throw new InputError('There is no feedback, and no editor to ask for it in.', {
      fix: `Give it in quotes, or with --file: relay revise ${id} 'TEXT'`,
    });
  await mkdir(dirname(draft), { recursive: true });
  if (!existsSync(draft))
    await writeFile(
      draft,
      `\n\n${SCISSORS}\n# Say above this line what should change in ${id}. With nothing there, nothing is done.\n`,
    );
  const { failed } = await execa('sh', ['-c', `${editor} "$@"`, editor, draft], { stdio: 'inherit', reject: false });
  if (failed) throw new Refusal(`${editor} failed, so nothing was done.`, { fix: `What you saved is in ${draft}.` });
  const lines = decodeText(await readFile(draft), draft).split(/\r?\n/);
  return lines.filter((line) => line !== SCISSORS && !line.startsWith('# Say above this line')).join('\n');
}
