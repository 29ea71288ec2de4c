import { realpath } from 'node:fs/promises';
import { EnvironmentError } from '../../model/errors.js';
import { shellQuote } from '../../model/text.js';
import { type HostProgram, isWithin, outermost, resolveProgram } from '../programs.js';
import { INSIDE } from '../sandbox.js';
import { checkRelativePath } from './names.js';
import { type Provision, TOOLS } from './provision.js';
import { nodeCommand, RUNTIME } from './runtime.js';

/** Host files keep their layout below this folder, so a package finds its dependencies. */
const HOST = `${TOOLS}/host`;

function launcher({ executable, needsNode }: HostProgram): string {
  const command = `${shellQuote(HOST + executable)} "$@"`;
  if (!needsNode) return `#!/bin/sh\nexec ${command}\n`;
  // Under the loader `process.execPath` is wrong, so that is only for an image whose libraries do not suit this Node.
  const direct = `${RUNTIME}/node --version >/dev/null 2>&1 && exec ${RUNTIME}/node ${command}`;
  return `#!/bin/sh\n${direct}\nexec ${nodeCommand().join(' ')} ${command}\n`;
}

/** The host's agent CLIs, each with a launcher under its name in the programs folder. */
export async function programFiles(programs: Record<string, string>, secluded: string[]): Promise<Provision[]> {
  const found = await Promise.all(
    Object.entries(programs).map(async ([name, bin]) => ({ name, bin, ...(await resolveProgram(bin)) })),
  );
  for (const folder of found.length > 0 ? await realFolders(secluded) : []) {
    const exposing = found.find(({ paths }) => paths.some((path) => isWithin(path, folder) || isWithin(folder, path)));
    if (!exposing) continue;
    throw new EnvironmentError(`The program ${exposing.bin} is installed in ${folder}, which no sandbox may see.`, {
      fix: 'Install it elsewhere.',
    });
  }
  return [
    ...outermost(found.flatMap(({ paths }) => paths)).map((source) => ({ path: HOST + source, source })),
    ...found.map((it) => ({
      path: `${INSIDE.programs}/${checkRelativePath(it.name)}`,
      content: launcher(it),
      mode: 0o755,
    })),
  ];
}

export function realFolders(folders: string[]): Promise<string[]> {
  return Promise.all(folders.map((folder) => realpath(folder).catch(() => folder)));
}
