import { mkdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isSpecFile, readInboxFile } from '../../admission/inbox.js';
import { findHome, type Home } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { isMarkdown } from '../../config/markdown-spec.js';
import { isFolder } from '../../config/policy.js';
import { writeDurably } from '../../host/files.js';
import { InputError, Refusal } from '../../model/errors.js';
import type { Risk } from '../../model/formats.js';
import { counted } from '../../model/text.js';
import { withStore } from '../audit/target.js';
import type { CommonOptions } from '../command.js';
import { atTerminal, confirm } from '../confirm.js';
import { note, print, printJson } from '../output.js';
import { signFeedback, unsignedFeedback } from './feedback.js';
import { describeSpec, type Inspected, inspectSpec } from './inspect.js';
import { lifetimeOf, type SigningOptions, signStatement } from './sign.js';
import { specPath, specsIn } from './spec-path.js';

export interface Approved {
  id: string;
  /** In the inbox. */
  file: string;
  sha256: string;
  risk: Risk;
  signer: string;
  expires_at: string;
}

interface Placed extends Inspected {
  /** Its name in the inbox. */
  target: string;
  inPlace: boolean;
}

interface Pending extends Placed {
  /** Feedback on this version that has no valid signature. */
  feedback: string[];
}

/** Every spec is read and shown before the first is signed. */
export async function approve(
  paths: string[],
  options: CommonOptions & SigningOptions & { yes?: boolean },
): Promise<void> {
  const home = findHome(options.home);
  const files = (await Promise.all(paths.map(async (path) => specsAt(await specPath(home, path))))).flat();
  const approved = await approveAll(home, files, options);
  if (options.json) printJson({ approved });
}

export async function approveAll(
  home: Home,
  files: string[],
  options: CommonOptions & SigningOptions & { yes?: boolean },
): Promise<Approved[]> {
  const pending = await prepare(home, files, options);
  await confirmSigning(`Sign ${counted(pending.length, 'spec')}?`, options);
  const approved: Approved[] = [];
  for (const one of pending) {
    const done = await signInto(home, one, options);
    approved.push(done);
    if (!options.json) print(`Approved ${done.id} as ${done.signer}, until ${done.expires_at}.`);
  }
  return approved;
}

/** Shows one spec on standard error, signs it, and leaves it in the inbox with its approval. */
export async function approveOne(home: Home, spec: string | Inspected, options: SigningOptions): Promise<Approved> {
  const [pending] = await prepare(home, [typeof spec === 'string' ? await specPath(home, spec) : spec], options);
  return signInto(home, pending as Pending, options);
}

async function specsAt(path: string): Promise<string[]> {
  if (!isFolder(path)) return [path];
  const names = await specsIn(path);
  if (names.length === 0) throw new InputError(`${path} holds no .yaml, .yml, .json or .md spec.`);
  return names.map((name) => join(path, name));
}

async function prepare(home: Home, given: (string | Inspected)[], options: SigningOptions): Promise<Pending[]> {
  lifetimeOf(options);
  const config = await loadConfig(home);
  await mkdir(home.inbox, { recursive: true });
  const specs: Placed[] = [];
  for (const each of new Set(given)) {
    const one = await placed(
      home,
      typeof each === 'string' ? await inspectSpec(each, { home, config }) : each,
      typeof each === 'string',
    );
    const rival = specs.find(({ spec, target }) => spec.id === one.spec.id || target === one.target);
    if (rival) {
      const shared = rival.spec.id === one.spec.id ? `id, ${one.spec.id}` : 'file name';
      throw new InputError(`${rival.path} and ${one.path} have the same ${shared}.`, { fix: 'Change one of them.' });
    }
    specs.push(one);
  }
  const named = specs.map(({ spec, sha256 }) => ({ spec: spec.id, sha256 }));
  const unsigned = await unsignedFeedback(home, named);
  const pending = specs.map((one, index) => ({ ...one, feedback: unsigned[index] as string[] }));
  for (const line of pending.flatMap((one) => describeSpec(one, one.feedback))) note(...line);
  return pending;
}

/** A spec from elsewhere may replace an earlier version of itself, and nothing else. */
async function placed(home: Home, inspected: Inspected, isOnDisk: boolean): Promise<Placed> {
  const { name, path, spec } = inspected;
  const inPlace = isOnDisk && isSpecFile(name) && (await realpath(dirname(path))) === (await realpath(home.inbox));
  if (inPlace) return { ...inspected, target: name, inPlace };
  // A Markdown spec is read by its name.
  const names = (isMarkdown(name) ? [name] : [name, `${spec.id}.yaml`]).filter(isSpecFile);
  const held = await Promise.all(names.map((one) => readInboxFile(home, one)));
  const target =
    names[held.findIndex((file) => file && 'spec' in file && file.spec.id === spec.id)] ??
    names[held.indexOf(undefined)];
  if (target) return { ...inspected, target, inPlace };
  throw new InputError(`The inbox already holds a different ${names[0]}.`, { fix: 'Rename one of the two files.' });
}

async function signInto(home: Home, pending: Pending, options: SigningOptions): Promise<Approved> {
  const { spec, sha256, risk } = pending;
  const { signed, signer, statement } = await signStatement(home, 'approval', { spec: spec.id, sha256, risk }, options);
  for (const text of pending.feedback) {
    const feedback = { text, signed: await signFeedback(home, { spec: spec.id, sha256 }, text, options) };
    await withStore(home, (store) => store.apply(spec.id, { type: 'feedback_signed', ...feedback }));
  }
  const file = join(home.inbox, pending.target);
  // The approval goes first, so that a daemon never reports a new spec as unapproved.
  await writeDurably(`${file}.approval`, signed);
  if (!pending.inPlace) await writeDurably(file, pending.bytes);
  return { id: spec.id, file, sha256, risk, signer, expires_at: statement.expires_at };
}

/** Asks only at a terminal. */
export async function confirmSigning(question: string, { yes }: { yes?: boolean }): Promise<void> {
  if (!yes && atTerminal() && !(await confirm(question))) throw new Refusal('Nothing was signed.');
}
