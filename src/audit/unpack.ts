import { createHash, type KeyObject } from 'node:crypto';
import { createReadStream, createWriteStream, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import bytes from 'bytes';
import { type ExtractEvents, extract } from 'tar-stream';
import { isPlainPath } from '../evidence/folder.js';
import { parsePublicKey } from '../evidence/keys.js';
import { isAsWritten, openAttestation } from '../evidence/statement.js';
import { EnvironmentError, hasCode, InputError, messageOf, Refusal } from '../model/errors.js';
import type { ExportManifest } from '../model/formats.js';
import { oneLine } from '../model/text.js';
import { checkFormat, orThrow } from '../model/validate.js';
import type { Complain } from './report.js';

export const MANIFEST_FILE = 'manifest.json';
export const PUBLIC_KEY_FILE = 'evidence.pub';
export const BASE_BUNDLE = 'base.bundle';
export const ATTEMPT_FOLDER = 'attempt';

export const DEFAULT_MAX_BYTES = 4 * 2 ** 30;
const MAX_MEMBERS = 50_000;
const MAX_MANIFEST_BYTES = 32 * 2 ** 20;
const MAX_KEY_BYTES = 4096;
const MAX_PATH_LENGTH = 1024;
const GZIP_MAGIC = '1f8b';

export interface Unpacking {
  file: string;
  into: string;
  key: KeyObject;
  maxBytes: number;
}

/**
 * Unpacks an untrusted export. Nothing is written until the manifest's signature holds, and then only the regular files
 * that it lists, each once and at its listed size. Gives the manifest if all is as it says.
 */
export async function unpack(request: Unpacking, complain: Complain): Promise<ExportManifest | undefined> {
  const { file, into, key, maxBytes } = request;
  if (statSync(file).size > maxBytes) {
    throw new InputError(`${file} is larger than the limit of ${bytes(maxBytes)}.`, {
      fix: 'Raise it with --max-size.',
    });
  }
  await refuseCompressed(file);
  let manifest: ExportManifest | undefined;
  const seen = new Set<string>();
  let intact = true;
  const fault: Complain = (kind, message) => {
    intact = false;
    complain(kind, message);
  };
  try {
    for await (const member of membersOf(file)) {
      if (!manifest) {
        const text = await smallMember(member, MANIFEST_FILE, MAX_MANIFEST_BYTES);
        const opened = openAttestation(text, 'export', key);
        if (!opened.ok) return void complain('signature', `${MANIFEST_FILE} ${opened.problems[0]}.`);
        if (!isAsWritten(text, key)) fault('changed', `${MANIFEST_FILE} has changed.`);
        manifest = orThrow(checkFormat('export-manifest', opened.value.predicate), MANIFEST_FILE);
        continue;
      }
      const { name, size } = member.header;
      const problem = memberProblem(member, manifest, seen);
      if (problem) return void complain('added', `${oneLine(name)} ${problem}.`);
      seen.add(name);
      if (size !== manifest.sizes[name]) return void complain('changed', `${name} has changed in size.`);
      if ((await store(member, join(into, name))) !== manifest.files[name]) fault('changed', `${name} has changed.`);
    }
  } catch (error) {
    if (hasCode(error, 'ENOSPC', 'EDQUOT')) {
      throw new EnvironmentError('There is no room to unpack the export.', { fix: 'Set TMPDIR to a larger disk.' });
    }
    return void complain('format', `It is not a whole Relay export: ${oneLine(messageOf(error))}`);
  }
  if (!manifest) return void complain('format', 'It is not a Relay export: it is empty.');
  for (const name of Object.keys(manifest.files)) if (!seen.has(name)) fault('missing', `${name} is missing.`);
  return intact ? manifest : undefined;
}

/** The key that an export carries. It shows that the file is whole, but not who made it. */
export async function carriedKey(file: string): Promise<KeyObject> {
  await refuseCompressed(file);
  try {
    for await (const member of membersOf(file)) {
      if (member.header.name === MANIFEST_FILE) member.resume();
      else return parsePublicKey(await smallMember(member, PUBLIC_KEY_FILE, MAX_KEY_BYTES), PUBLIC_KEY_FILE);
    }
    throw new Refusal('It holds no key.');
  } catch (error) {
    throw new InputError(`${file} is not a Relay export. ${oneLine(messageOf(error))}`, {
      fix: '`relay export SPEC/N -o FILE` makes one.',
    });
  }
}

/** Relay never inflates the archive, so its size bounds what is written. */
async function refuseCompressed(file: string): Promise<void> {
  if ((await buffer(createReadStream(file, { end: 1 }))).toString('hex') !== GZIP_MAGIC) return;
  throw new InputError(`${file} is compressed, and an export is a plain tar file.`, { fix: 'Run gunzip on it first.' });
}

type Entry = ExtractEvents['entry'][1];

async function* membersOf(file: string): AsyncGenerator<Entry> {
  const archive = extract();
  const source = createReadStream(file).on('error', (error) => archive.destroy(error));
  try {
    yield* source.pipe(archive);
  } finally {
    source.destroy();
  }
}

async function smallMember(member: Entry, name: string, maxBytes: number): Promise<string> {
  const { header } = member;
  if (header.name !== name) throw new Refusal(`Where ${name} belongs, it has ${oneLine(header.name)}.`);
  if (header.type !== 'file' || (header.size ?? 0) > maxBytes)
    throw new Refusal(`${name} is too large, or not a file.`);
  return (await buffer(member)).toString();
}

function memberProblem({ header }: Entry, manifest: ExportManifest, seen: Set<string>): string | undefined {
  const { name, type } = header;
  if (!isPlainPath(name) || name.length > MAX_PATH_LENGTH) return 'is not a plain path within the export';
  if (type !== 'file') return 'is not a regular file';
  const belongs = name === PUBLIC_KEY_FILE || name === BASE_BUNDLE || name.startsWith(`${ATTEMPT_FOLDER}/`);
  if (!belongs || !Object.hasOwn(manifest.files, name)) return 'was added after the signing';
  if (seen.has(name)) return 'is in the export twice';
  return seen.size >= MAX_MEMBERS ? `is past the limit of ${MAX_MEMBERS} files` : undefined;
}

async function store(member: Entry, path: string): Promise<string> {
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Buffer> {
    for await (const chunk of member as AsyncIterable<Buffer>) {
      hash.update(chunk);
      yield chunk;
    }
  }
  mkdirSync(dirname(path), { recursive: true });
  await pipeline(hashed, createWriteStream(path, { flags: 'wx', mode: 0o600 }));
  return hash.digest('hex');
}
