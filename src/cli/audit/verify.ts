import { existsSync, readFileSync } from 'node:fs';
import type { Verification } from '../../audit/report.js';
import { findHome, locateHome } from '../../config/home.js';
import { type Checkpoint, findCheckpoints } from '../../evidence/checkpoint.js';
import { readPublicKey } from '../../evidence/keys.js';
import { InputError, messageOf } from '../../model/errors.js';
import { counted, oneLine } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { print, printJson, styled } from '../output.js';
import { ProgressBar } from './progress-bar.js';
import { namesFile, parseAttemptName, parseMaxSize } from './target.js';

interface VerifyOptions extends CommonOptions {
  key?: string;
  signers?: string;
  checkpoint?: string[];
  maxSize: string;
}

/** A wrong key fails every attempt alike. */
const MAX_PRINTED = 100;

export async function verify(target: string | undefined, options: VerifyOptions): Promise<void> {
  const isFile = target !== undefined && namesFile(target, options.home);
  const verification = isFile ? await ofFile(target, options) : await ofHome(target, options);
  if (!verification.ok) process.exitCode = 1;
  if (options.json) printJson(verification);
  else tell(verification, options.checkpoint !== undefined);
}

async function ofFile(file: string, options: VerifyOptions): Promise<Verification> {
  if (options.checkpoint) {
    throw new InputError('A checkpoint is checked against a journal, and a file has none.', {
      fix: 'Run `relay verify --checkpoint` in the home.',
    });
  }
  if (!options.key && !locateHome(options.home)) {
    throw new InputError(`Whose signature should ${file} carry? A key inside the file would prove nothing.`, {
      fix: "Get the home's evidence.pub from its owner, and add --key evidence.pub.",
    });
  }
  const key = readPublicKey(options.key ?? findHome(options.home).evidencePub);
  const { verifyFile } = await import('../../audit/verify-file.js');
  return verifyFile(file, { key, signers: signersOf(options), maxBytes: parseMaxSize(options.maxSize) });
}

async function ofHome(target: string | undefined, options: VerifyOptions): Promise<Verification> {
  if (target !== undefined && !locateHome(options.home)) {
    throw new InputError(`There is no file ${target}, and no Relay home here.`, {
      fix: 'Check the name, or add --home.',
    });
  }
  const only = target === undefined ? undefined : parseAttemptName(target);
  const home = findHome(options.home);
  const key = readPublicKey(options.key ?? home.evidencePub);
  const checkpoints = options.checkpoint?.flatMap(checkpointsIn);
  const { verifyHome } = await import('../../audit/verify-home.js');
  const bar = new ProgressBar('Verifying');
  return verifyHome(home, { key, only, checkpoints, signers: signersOf(options), progress: bar.update }).finally(
    bar.end,
  );
}

function signersOf({ signers }: VerifyOptions): Buffer | undefined {
  return signers === undefined ? undefined : readGiven(signers);
}

function checkpointsIn(given: string): Checkpoint[] {
  const found = findCheckpoints(existsSync(given) ? readGiven(given).toString() : given);
  if (found.length > 0) return found;
  throw new InputError(`${oneLine(given, 80)} is neither a checkpoint nor a file that holds one.`, {
    fix: 'Copy the whole word that starts with relay-checkpoint:1:.',
  });
}

function readGiven(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new InputError(`${file} cannot be read: ${messageOf(error)}.`);
  }
}

function tell({ ok, key, attempts, records, journal_entries, problems, notes }: Verification, extended: boolean): void {
  for (const { where, message } of problems.slice(0, MAX_PRINTED)) {
    print(styled('red', `${oneLine(where)}: `), oneLine(message, 2000));
  }
  if (problems.length > MAX_PRINTED) print(`${problems.length - MAX_PRINTED} more are left out; --json has them all.`);
  for (const text of notes) print(styled('dim', `Note: ${oneLine(text, 2000)}`));
  const parts = [
    ...(attempts > 0 || records === 0 ? [counted(attempts, 'attempt')] : []),
    ...(records > 0 ? [counted(records, 'record')] : []),
    ...(journal_entries > 0 ? [`a journal of ${journal_entries} ${journal_entries === 1 ? 'entry' : 'entries'}`] : []),
  ];
  const checked = `${new Intl.ListFormat('en').format(parts)}, against the key ${key.slice(0, 16)}`;
  if (!ok)
    print(
      styled('red', 'Not verified: '),
      `${counted(problems.length, 'problem')}, against the key ${key.slice(0, 16)}.`,
    );
  else
    print(styled('green', 'Verified: '), `${checked}.`, extended ? ' The journal extends the given checkpoint.' : '');
}
