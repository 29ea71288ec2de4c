import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

interface Owner {
  env: NodeJS.ProcessEnv;
  home: string;
}

/** Looked for on the daemon's PATH. Any other program outside the system's folders needs `sandbox.mounts`. */
export const TOOLS = [
  ...['node', 'npm', 'npx', 'corepack', 'pnpm', 'yarn', 'bun', 'deno'],
  ...['python3', 'python', 'uv', 'uvx', 'poetry', 'pdm', 'hatch', 'tox'],
  ...['go', 'gofmt', 'gotestsum', 'go-junit-report', 'cargo', 'rustc', 'cargo-nextest'],
  ...['java', 'javac', 'jar', 'mvn', 'gradle', 'cmake', 'ctest', 'ninja'],
  ...['ruby', 'bundle', 'git', 'make', 'just'],
];

/** Package stores that hold programs only. */
export const WHOLE_TREES = [/^\/home\/linuxbrew\/\.linuxbrew(?=\/)/];

/** An installation is known by its marker. `etc`, where npm and pip keep tokens, is never a part. */
export const PREFIX_PARTS = [
  { marker: 'pkg/tool', parts: ['bin', 'pkg', 'src', 'lib', 'api', 'misc', 'go.env', 'VERSION'] },
  { marker: 'lib/jvm.cfg', parts: ['bin', 'lib', 'conf', 'include', 'jmods', 'release'] },
  { marker: 'jre/lib/rt.jar', parts: ['bin', 'lib', 'jre', 'include', 'release'] },
  { marker: 'bin/m2.conf', parts: ['bin', 'boot', 'lib', 'conf/logging'] },
  { marker: 'lib', parts: ['bin', 'lib', 'lib64', 'libexec', 'include', 'share', 'pyvenv.cfg'] },
];

interface Manager {
  /** The manager's folder, if this entry of PATH is its own. */
  rootOf(entry: string, owner: Owner): string | undefined;
  parts: string[];
  variable: string;
  /** The owner's variables that choose a version. */
  passed?: string[];
}

function shimsOf(name: string): Manager['rootOf'] {
  return (entry) =>
    entry.endsWith('/shims') && existsSync(join(entry, '../libexec', name)) ? dirname(entry) : undefined;
}

/** Version managers whose entry on PATH holds stand-ins for the real programs. */
export const MANAGERS: Manager[] = [
  {
    rootOf: shimsOf('pyenv'),
    parts: ['bin', 'libexec', 'plugins', 'pyenv.d', 'versions', 'version'],
    variable: 'PYENV_ROOT',
    passed: ['PYENV_VERSION'],
  },
  {
    rootOf: shimsOf('rbenv'),
    parts: ['bin', 'libexec', 'plugins', 'rbenv.d', 'versions', 'version'],
    variable: 'RBENV_ROOT',
    passed: ['RBENV_VERSION'],
  },
  {
    // CARGO_HOME holds credentials.toml, so only its bin is shown.
    rootOf: (entry, { env, home }) =>
      existsSync(join(entry, 'rustup')) && entry.endsWith('cargo/bin')
        ? (env.RUSTUP_HOME ?? [join(entry, '../../.rustup'), join(home, '.rustup')].find(existsSync))
        : undefined,
    parts: ['toolchains', 'update-hashes', 'settings.toml'],
    variable: 'RUSTUP_HOME',
    passed: ['RUSTUP_TOOLCHAIN'],
  },
];

/** Folders of programs that a tool has downloaded for itself. */
export const COMPANIONS: { tool: string; variable?: string; folder(owner: Owner): string }[] = [
  {
    tool: 'corepack',
    variable: 'COREPACK_HOME',
    folder: ({ env, home }) => env.COREPACK_HOME ?? join(env.XDG_CACHE_HOME ?? join(home, '.cache'), 'node/corepack'),
  },
  {
    tool: 'uv',
    variable: 'UV_PYTHON_INSTALL_DIR',
    folder: ({ env, home }) =>
      env.UV_PYTHON_INSTALL_DIR ?? join(env.XDG_DATA_HOME ?? join(home, '.local/share'), 'uv/python'),
  },
];
