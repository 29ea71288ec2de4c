import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { findHome, type Home } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { isFolder } from '../../config/policy.js';
import { flagPlace } from '../../config/typed/read.js';
import { suggest } from '../../config/typed/suggest.js';
import { readGlobs } from '../../config/typed/values.js';
import { writeDurably } from '../../host/files.js';
import { InputError } from '../../model/errors.js';
import type { Grant } from '../../model/formats.js';
import { shellQuote } from '../../model/text.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { type SigningOptions, signStatement } from './sign.js';

interface GrantOptions extends CommonOptions, SigningOptions {
  scope: string[];
  risk: string;
  gates: string;
}

export async function grant(name: string, options: GrantOptions): Promise<void> {
  if (!/^[A-Za-z0-9][\w.-]{0,99}$/.test(name)) {
    throw new InputError('A grant\'s name takes only letters, digits, ".", "-" and "_", as in docs-only.');
  }
  if (/\bhigh\b/i.test(options.risk)) {
    throw new InputError('No grant covers high risk.', { fix: 'Approve each such spec with `relay approve`.' });
  }
  const risk = choices('--risk', options.risk, ['low', 'default']);
  const gates = choices('--gates', options.gates, ['launch', 'merge', 'promote']);
  const home = findHome(options.home);
  const { repo, policy, reviewer } = await loadConfig(home);
  const scope = readGlobs(options.scope.flatMap(splitAtCommas), flagPlace('--scope')).map((glob) =>
    isFolder(join(repo, policy.folder, glob)) ? `${glob}/**` : glob,
  );

  const { file, statement } = await writeGrant(home, { name, scope, risk, gates }, options);
  if (reviewer === 'none' && gates.some((gate) => gate !== 'launch')) {
    note('With `reviewer: none` only you can merge or promote, whatever a grant says.');
  }
  if (options.json) return printJson({ ...statement, file });
  print(
    `${name} opens ${gates.join(', ')} for ${risk.join(' and ')} risk in ${scope.join(', ')}, until ${statement.expires_at}.`,
  );
  print(`To revoke it: rm ${shellQuote(file)}`);
}

export async function writeGrant(
  home: Home,
  terms: Pick<Grant, 'name' | 'scope' | 'risk' | 'gates' | 'specs'>,
  options: SigningOptions,
): Promise<{ file: string; statement: Grant }> {
  const { signed, statement } = await signStatement(home, 'grant', terms, options);
  const file = join(home.grants, `${terms.name}.grant`);
  await mkdir(home.grants, { recursive: true });
  await writeDurably(file, signed);
  return { file, statement };
}

function choices<T extends string>(flag: string, typed: string, known: T[]): T[] {
  const words = typed
    .toLowerCase()
    .trim()
    .split(/[\s,]+/);
  const unknown = words.find((word) => !known.includes(word as T));
  if (unknown !== undefined) throw new InputError(`${flag} cannot be "${unknown}". ${suggest(unknown, known)}`);
  return known.filter((one) => words.includes(one));
}

/** As --risk and --gates take lists, so does --scope. A comma within braces belongs to its glob. */
function splitAtCommas(globs: string): string[] {
  const parts = globs.match(/(?:\\.|\{.*?\}|[^,])+/g)?.filter((part) => part.trim()) ?? [];
  if (parts.length === 0)
    throw new InputError('--scope is empty.', { fix: "Give a glob in quotes, such as 'docs/**'." });
  return parts;
}
