import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

interface Manager {
  program: string;
  verb: string;
  /** The systems whose own manager it is, by `ID` or `ID_LIKE` in os-release(5). */
  systems: string[];
  packageOf(program: string): string;
}

const USUAL: Record<string, string> = {
  bwrap: 'bubblewrap',
  unshare: 'util-linux',
  setpriv: 'util-linux',
  prlimit: 'util-linux',
  mount: 'util-linux',
  newuidmap: 'shadow',
  'ssh-keygen': 'openssh',
};

function named(own: Record<string, string> = {}): Manager['packageOf'] {
  return (program) => own[program] ?? USUAL[program] ?? program;
}

const DEBIAN = named({ mount: 'mount', perl: 'perl-base', newuidmap: 'uidmap', 'ssh-keygen': 'openssh-client' });
const FEDORA = named({ perl: 'perl-interpreter', newuidmap: 'shadow-utils' });
const MANAGERS: Manager[] = [
  { program: 'apt-get', verb: 'install', systems: ['debian', 'ubuntu'], packageOf: DEBIAN },
  { program: 'dnf', verb: 'install', systems: ['fedora', 'rhel'], packageOf: FEDORA },
  { program: 'yum', verb: 'install', systems: ['fedora', 'rhel'], packageOf: FEDORA },
  { program: 'pacman', verb: '-S --needed', systems: ['arch'], packageOf: named() },
  { program: 'zypper', verb: 'install', systems: ['suse'], packageOf: named({ 'ssh-keygen': 'openssh-clients' }) },
  // Alpine splits its packages finely, and finds each by a command that it provides.
  { program: 'apk', verb: 'add', systems: ['alpine'], packageOf: (program) => `cmd:${program}` },
  { program: 'xbps-install', verb: '-S', systems: ['void'], packageOf: named() },
];

/** The command that installs these programs on the system at `root`; a sentence where its manager is unknown. */
export function installAdvice(programs: string[], root = '/'): string {
  const isPresent = ({ program }: Manager): boolean =>
    ['usr/bin', 'usr/sbin', 'bin', 'sbin'].some((folder) => existsSync(join(root, folder, program)));
  const [present, ids] = [MANAGERS.filter(isPresent), systemIds(root)];
  // One system's manager can be installed on another, to build images.
  const manager = present.find(({ systems }) => systems.some((id) => ids.includes(id))) ?? present[0];
  const packages = [...new Set(programs.map(manager?.packageOf ?? named()))];
  if (!manager) return `Install ${packages.join(', ')} with your system's package manager.`;
  return ['sudo', manager.program, manager.verb, ...packages].slice(process.geteuid?.() === 0 ? 1 : 0).join(' ');
}

function systemIds(root: string): string[] {
  const file = ['etc/os-release', 'usr/lib/os-release'].map((path) => join(root, path)).find(existsSync);
  const lines = file ? readFileSync(file, 'utf8').match(/(?<=^ID(_LIKE)?=).*/gm) : [];
  return lines?.join(' ').match(/[\w.-]+/g) ?? [];
}
