import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import which from 'which';
import { isWithin, resolveProgram } from '../programs.js';
import { SYSTEM_PATH } from './root-helper.js';
import { COMPANIONS, MANAGERS, PREFIX_PARTS, TOOLS, WHOLE_TREES } from './toolchain-table.js';

/** What a sandbox is shown so that the tools on the daemon's PATH work in it. */
export interface Toolchain {
  /** Host paths, shown read-only at the same place. */
  paths: string[];
  /** The entries of the daemon's PATH that can be seen inside, in their order. */
  searchPath: string[];
  /** By name, the tools whose folder on PATH is not shown. */
  links: Record<string, string>;
  /** Tells each manager where its files are, since HOME differs inside. */
  env: Record<string, string>;
}

export interface HostLayout {
  env: NodeJS.ProcessEnv;
  home: string;
  /** What is shown anyway: the system's folders and `sandbox.mounts`. */
  shown: string[];
  /** Whether a path must stay hidden, or would show a whole home. */
  forbidden(path: string): boolean;
}

/** Works from lists of what a tool needs, so a file that no list names, such as a credential, is never shown. */
export async function findToolchain(host: HostLayout): Promise<Toolchain> {
  const entries = [...new Set((host.env.PATH ?? '').split(delimiter).filter(isAbsolute))];
  const toolchain: Toolchain = { paths: [], searchPath: [], links: {}, env: {} };
  const visible = (path: string): boolean => [...host.shown, ...toolchain.paths].some((top) => isWithin(path, top));
  const show = (paths: string[]): void => {
    for (const path of paths) {
      if (!visible(path) && existsSync(path) && !host.forbidden(path)) toolchain.paths.push(path);
    }
  };

  for (const entry of entries) {
    show(WHOLE_TREES.flatMap((pattern) => pattern.exec(entry)?.[0] ?? []));
    for (const manager of MANAGERS) {
      const root = manager.rootOf(entry, host);
      if (!root || !existsSync(root) || toolchain.env[manager.variable]) continue;
      show([entry, ...manager.parts.map((part) => join(root, part))]);
      toolchain.env[manager.variable] = root;
      for (const name of manager.passed ?? []) if (host.env[name]) toolchain.env[name] = host.env[name];
    }
  }

  const path = entries.join(delimiter);
  const found = await Promise.all(TOOLS.map((name) => which(name, { path, nothrow: true })));
  for (const [index, name] of TOOLS.entries()) {
    const onPath = found[index];
    if (!onPath) continue;
    const real = await realpath(onPath);
    if (!visible(real)) show([...installationOf(real), ...(await resolveProgram(real)).paths]);
    if (visible(real) && !visible(dirname(onPath))) toolchain.links[name] = real;
    for (const companion of COMPANIONS.filter(({ tool }) => tool === name)) {
      const folder = companion.folder(host);
      show([folder]);
      if (companion.variable && visible(folder)) toolchain.env[companion.variable] = folder;
    }
  }

  // Maven and Gradle prefer this JDK to the one on PATH.
  const java = join(host.env.JAVA_HOME ?? '', 'bin/java');
  if (isAbsolute(java) && existsSync(java)) {
    const real = await realpath(java);
    show(installationOf(real));
    if (visible(real)) toolchain.env.JAVA_HOME = dirname(dirname(real));
  }

  const usable = entries.filter((entry) => visible(entry) && !host.forbidden(entry));
  toolchain.searchPath = [...new Set([...usable, ...SYSTEM_PATH.split(delimiter)])];
  return toolchain;
}

/** For `<prefix>/bin/<tool>`, the parts of the prefix, if it is one tool's own and not a shared one like ~/.local. */
function installationOf(executable: string): string[] {
  const prefix = dirname(dirname(executable));
  if (basename(dirname(executable)) !== 'bin' || basename(prefix) === '.local') return [];
  const kind = PREFIX_PARTS.find(({ marker }) => existsSync(join(prefix, marker)));
  return kind ? kind.parts.map((part) => join(prefix, part)) : [];
}
