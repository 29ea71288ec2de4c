import type { Folder } from '../project/folder.js';
import { type Command, programOf, textOf } from '../project/shell.js';
import type { Remedy } from '../runner.js';
import { TOOLS } from '../tools.js';
import { isWorkspace, packageManagerOf } from './manifest.js';

/** Sets `manager`, and installs that package manager where the machine lacks it or the version that the project names. */
const PROVIDE_MANAGER = String.raw`named=$(sed -n 's/.*"packageManager" *: *"\([a-z]*@[^"+]*\).*/\1/p' package.json 2>/dev/null)
case $named in
pnpm@* | yarn@* | npm@*) manager=$(echo "$named" | cut -d@ -f1) version=$(echo "$named" | cut -d@ -f2) ;;
*) version= manager=npm
  if [ -f pnpm-lock.yaml ]; then manager=pnpm; elif [ -f yarn.lock ]; then manager=yarn; elif [ -f pnpm-workspace.yaml ]; then manager=pnpm; fi ;;
esac
if [ $manager != npm ]; then
  have=$($manager --version 2>/dev/null) || have=
  case $manager@$version:$(grep -hsE '^(lockfileVersion|__metadata)' pnpm-lock.yaml yarn.lock | tr -d "' ") in
  yarn@1*) package=yarn@$version ;;
  yarn@[2-9]*) package=@yarnpkg/cli-dist@$version ;;
  yarn@:*__metadata*) package=@yarnpkg/cli-dist; case $have in 1.*) have= ;; esac ;;
  yarn*) package=yarn@1 ;;
  pnpm@[0-9]*) package=pnpm@$version ;;
  pnpm@:lockfileVersion:5*) package=pnpm@7; case $have in [67].*) ;; *) have= ;; esac ;;
  pnpm@:lockfileVersion:6*) package=pnpm@8; case $have in 8.*) ;; *) have= ;; esac ;;
  *) package=pnpm@10 ;;
  esac
  if [ -z "$have" ] || { [ -n "$version" ] && [ "$have" != "$version" ]; }; then
    (cd / && npm install --global --prefix ${TOOLS} --no-audit --no-fund "$package") || exit
    hash -r
  fi
fi`;

/**
 * Yarn's default registry is another name for npm's, which is the one that the gateway allows. Setup's change to the
 * lockfile is undone afterwards. Runners are started without Yarn, so they need node_modules and not Plug'n'Play.
 */
const CONFIGURE_YARN = String.raw`if [ $manager = yarn ]; then
  registry=$(cd / && npm config get registry | sed 's#/$##')
  case $(yarn --version) in
  1.*)
    usual=$(cd / && env -i PATH="$PATH" HOME=/tmp yarn --no-default-rc config get registry)
    [ ! -f yarn.lock ] || sed -i "s#resolved \"$usual/#resolved \"$registry/#" yarn.lock
    printf 'registry "%s"\ndisable-self-update-check true\n' "$registry" >"$HOME/.yarnrc" ;;
  *) printf 'npmRegistryServer: "%s"\nnodeLinker: node-modules\nenableTelemetry: false\n' "$registry" >"$HOME/.yarnrc.yml" ;;
  esac
fi`;

const INSTALL = `if [ $manager = pnpm ] && [ -f pnpm-lock.yaml ]; then pnpm install --frozen-lockfile
elif [ $manager = yarn ] && [ -f yarn.lock ]; then yarn install --frozen-lockfile
elif [ $manager != npm ]; then $manager install
elif [ -f package-lock.json ] || [ -f npm-shrinkwrap.json ]; then npm ci --no-audit --no-fund
elif grep -Eqs 'ependencies"|"workspaces"' package.json; then npm install --no-audit --no-fund --no-package-lock
fi`;

export function setup(install = INSTALL): string {
  return [PROVIDE_MANAGER, CONFIGURE_YARN, install].join('\n');
}

/** Options that decide whether an install works. The rest of CI's are about speed and noise, or leave out what tests need. */
const DECISIVE =
  /^(?:--(?:legacy-peer-deps|ignore-scripts|ignore-engines|force|install-links|no-optional|omit=optional|include=\w+|ignore-workspace|shamefully-hoist)|-f)(?:=true)?$/;
const UNLOCKED = 'npm install --no-audit --no-fund --no-package-lock';

function installsIn(folder: Folder): (Command & { source: string })[] {
  const manager = packageManagerOf(folder);
  return [...folder.ci, ...folder.container].filter((command) => {
    const [action = manager === 'yarn' ? 'install' : ''] = command.words
      .slice(1)
      .filter((word) => !word.startsWith('-'));
    const isLocal = !command.words.some((word) => /^(?:-g|--global|--location=global)$|\$/.test(word));
    return programOf(command) === manager && /^(?:ci|clean-install|i|install|add)$/.test(action) && isLocal;
  });
}

function usualInstall(folder: Folder): string {
  const manager = packageManagerOf(folder);
  const isLocked = ['pnpm-lock.yaml', 'yarn.lock', 'package-lock.json', 'npm-shrinkwrap.json'].some(folder.has);
  if (manager === 'npm') return isLocked ? 'npm ci --no-audit --no-fund' : UNLOCKED;
  return `${manager} install${isLocked ? ' --frozen-lockfile' : ''}`;
}

/** The usual install with the options that CI or the dev container gives it, if there are any. */
export function detectInstall(folder: Folder): string | undefined {
  const whole = installsIn(folder).find(({ words }) => words.filter((word) => !word.startsWith('-')).length <= 2);
  const options = whole?.words.filter((word) => DECISIVE.test(word)) ?? [];
  // Outside a workspace, the install at the top does not serve a package below.
  const isApart = folder.project?.has('package.json') && !isWorkspace(folder.project);
  return options.length > 0 || isApart ? [usualInstall(folder), ...options].join(' ') : undefined;
}

/** For an install that failed. */
export function installRemedies(folder: Folder, install = usualInstall(folder), log: string): Remedy[] {
  const withOption = (option: string, why: string): Remedy[] =>
    install.includes(option) ? [] : [{ why, suite: { install: `${install} ${option}` } }];
  const kept = install.split(' ').filter((word) => /^--(?:ignore-scripts|legacy-peer-deps|force)$/.test(word));
  // Where a lockfile names a host that was refused, the same names at another registry may be a stranger's packages.
  const unlocked = [UNLOCKED, ...kept].join(' ');
  return [
    ...(/ERESOLVE|Missing: .* from lock file/.test(log)
      ? withOption('--legacy-peer-deps', 'The peer dependencies conflict.')
      : []),
    ...(/engine "node" is incompatible/.test(log)
      ? withOption('--ignore-engines', 'A package asks for another Node.')
      : []),
    ...(/command failed|ELIFECYCLE|couldn't be built/i.test(log)
      ? withOption(
          /YN\d{4}/.test(log) ? '--mode=skip-build' : '--ignore-scripts',
          'An install script fails in the sandbox.',
        )
      : []),
    ...(install.startsWith(UNLOCKED) || log.includes('policy.allow_hosts')
      ? []
      : [{ why: 'The lockfile cannot be installed as it is.', suite: { install: unlocked } }]),
  ];
}

/** For an install that left the tests without something. */
export function fullerInstalls(folder: Folder, install = usualInstall(folder)): Remedy[] {
  const extras = installsIn(folder).filter(({ words }) => words.filter((word) => !word.startsWith('-')).length > 2);
  return [
    ...(install.includes(' --ignore-scripts')
      ? [{ why: 'The tests need the install scripts.', suite: { install: install.replace(' --ignore-scripts', '') } }]
      : []),
    ...extras
      .filter((extra) => !install.includes(textOf(extra)))
      .slice(0, 2)
      .map((extra) => ({
        why: `${extra.source} installs this too.`,
        suite: { install: `${install} && ${textOf(extra)}` },
      })),
  ];
}
