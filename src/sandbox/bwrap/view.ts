import { existsSync } from 'node:fs';
import { lstat, readlink, realpath } from 'node:fs/promises';
import { homedir, userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { packagePath } from '../../host/package.js';
import type { SandboxConfig } from '../../model/config.js';
import { EnvironmentError } from '../../model/errors.js';
import { isWithin, outermost, resolveProgram } from '../programs.js';
import { type DriverPlace, INSIDE } from '../sandbox.js';
import { namesIn } from './state.js';
import { findToolchain } from './toolchain.js';

/** An entry of `sandbox.mounts` that cannot be shown. */
export class BadMount extends EnvironmentError {}

export const INIT_SCRIPT = '/run/relay/init.pl';
const TOOL_LINKS = '/opt/relay/tools';
const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'];

/** The rest of /etc stays out: npmrc, pip.conf, gitconfig and environment may hold tokens that anyone can read. */
const SHOWN_IN_ETC =
  /^(alternatives|ld\.so\.cache|localtime|os-release|debian_version|protocols|services|mime\.types|fonts|chromium\.d|terminfo|crypto-policies|java(-.*)?|python3\.\d+)$/;
const SHOWN_BELOW_ETC = [
  ...['ssl/certs', 'ssl/openssl.cnf', 'ssl/cert.pem', 'pki/tls/certs', 'pki/ca-trust', 'ca-certificates/extracted'],
  ...['maven/m2.conf', 'maven/logging'],
];

/** As in /etc: a system-wide npm keeps its tokens here. */
const SETTINGS_IN_USR = ['/usr/etc', '/usr/local/etc'];

/** What every sandbox of a driver sees of the host. */
export interface View {
  /** bubblewrap's arguments for the host's files, with a sandbox's own programs. */
  argsFor(programs: Record<string, string>): Promise<string[]>;
  env: Record<string, string>;
  /** What is shown for the sake of tools outside the system's folders. */
  toolPaths: string[];
}

export async function planView(config: SandboxConfig, place: DriverPlace): Promise<View> {
  const secluded = await realPaths([...place.secluded, place.stateDir]);
  const homes = (await realPaths(ownerHomes())).filter((home) => home !== '/');
  const covered = [...homes, ...(await realPaths(SETTINGS_IN_USR))];
  const isSecluded = (path: string): boolean => secluded.some((folder) => isWithin(path, folder));
  const system = await systemArgs();
  for (const mount of config.mounts) await checkMount(mount, isSecluded, homes);
  const toolchain = await findToolchain({
    env: process.env,
    home: homedir(),
    shown: [...SYSTEM_FOLDERS, ...config.mounts],
    forbidden: (path) =>
      isSecluded(path) || homes.some((home) => isWithin(home, path) || path.startsWith(`${home}/lib`)),
  });
  const common = [...config.mounts, ...toolchain.paths];

  const argsFor = async (programs: Record<string, string>): Promise<string[]> => {
    const links = Object.entries(toolchain.links).map(([name, file]) => ['--symlink', file, join(TOOL_LINKS, name)]);
    const wanted = [...common];
    for (const [name, bin] of Object.entries(programs)) {
      const { executable, paths } = await resolveProgram(bin);
      if (paths.some(isSecluded)) {
        throw new EnvironmentError(`${executable} lies in the repository or in Relay's home, which no sandbox sees.`, {
          fix: `Install ${name} elsewhere, and give that path as the agent's \`bin\`.`,
        });
      }
      wanted.push(...paths);
      links.push(['--symlink', executable, join(INSIDE.programs, name)]);
    }
    const shown = outermost(['/usr', ...wanted.filter((path) => !SYSTEM_FOLDERS.some((top) => isWithin(path, top)))]);
    const binds = await Promise.all(shown.map((path) => bindHiding(path, [...secluded, ...covered])));
    // A home below /usr is hidden with the rest of it, so its tools are shown again.
    const again = outermost(wanted).filter(
      (path) => !shown.includes(path) && covered.some((folder) => isWithin(path, folder)),
    );
    const rebinds = await Promise.all(again.map((path) => bindHiding(path, secluded)));
    return [...system, ...binds.flat(), ...rebinds.flat(), ...links.flat()];
  };

  const PATH = [INSIDE.programs, TOOL_LINKS, ...toolchain.searchPath].join(delimiter);
  const env = { PATH, HOME: INSIDE.home, USER: 'relay', LANG: 'C.UTF-8', ...toolchain.env, ...config.env };
  return { argsFor, env, toolPaths: toolchain.paths };
}

/** Shows a host path read-only, with an empty folder over each hidden one inside it. */
async function bindHiding(path: string, hidden: string[]): Promise<string[]> {
  const real = await realpath(path).catch(() => undefined);
  if (!real) return [];
  const covered = outermost(hidden.filter((folder) => isWithin(folder, real)));
  return ['--ro-bind', real, path, ...covered.flatMap((folder) => ['--tmpfs', join(path, folder.slice(real.length))])];
}

async function checkMount(mount: string, isSecluded: (path: string) => boolean, homes: string[]): Promise<void> {
  const refuse = (why: string): EnvironmentError =>
    new BadMount(`sandbox.mounts lists ${mount}, which ${why}.`, {
      fix: 'Correct or remove it in relay.yaml.',
    });
  if (!existsSync(mount)) throw refuse('does not exist');
  const real = await realpath(mount);
  if (isSecluded(real)) throw refuse("lies in the repository or in Relay's home");
  if (homes.includes(real)) throw refuse('is your whole home; list the folders in it that are needed');
  const own = [INSIDE.workspace, INSIDE.input, INSIDE.output, INSIDE.programs, '/tmp', '/etc/passwd', '/proc', '/dev'];
  const clash = own.find((path) => isWithin(path, mount));
  if (clash) throw refuse(`would cover the sandbox's own ${clash}`);
}

async function systemArgs(): Promise<string[]> {
  const args = ['--ro-bind', packagePath('sandbox/bwrap/init.pl'), INIT_SCRIPT];
  for (const folder of SYSTEM_FOLDERS.slice(1).filter(existsSync)) {
    const isLink = (await lstat(folder)).isSymbolicLink();
    args.push(...(isLink ? ['--symlink', await readlink(folder), folder] : ['--ro-bind', folder, folder]));
  }
  const etc = [...(await namesIn('/etc')).filter((name) => SHOWN_IN_ETC.test(name)), ...SHOWN_BELOW_ETC];
  for (const path of etc.map((name) => join('/etc', name)).filter(existsSync)) args.push('--ro-bind-try', path, path);
  return args;
}

function ownerHomes(): string[] {
  try {
    // Service accounts have homes such as /usr/sbin and /bin.
    return [homedir(), userInfo().homedir].filter((home) => !/^(\/usr)?\/s?bin$/.test(home));
  } catch {
    return [homedir()];
  }
}

function realPaths(paths: string[]): Promise<string[]> {
  return Promise.all(paths.filter(existsSync).map((path) => realpath(path)));
}
