import { readFileSync } from 'node:fs';
import { packagePath } from '../../host/package.js';
import { shellQuote } from '../../model/text.js';
import { TOOLS } from '../tools.js';

/** The shell function that an `install` may call, to have the usual install with more or less in it. */
export const USUAL_INSTALL = 'install_for_tests';

/** The scripts hold their programs' text, so that evidence replays with the programs that made it. */
function programText(name: string): string {
  return readFileSync(packagePath('sandbox', 'python', name), 'utf8');
}

/** Makes .venv, and runs `install` within it, with the package managers that it names. */
export function setupScript(install: string, { withPytest }: { withPytest: boolean }): string {
  const managers = ['pip', 'uv', 'poetry'].filter((name) => new RegExp(`(?<!uv )(?<![\\w-])${name}3? `).test(install));
  return `# Installs the Python project, and what its tests need, into .venv.
set -e
mkdir -p ${TOOLS}/python
${['declared.py', 'install.py'].map((name) => `cat >${TOOLS}/python/${name} <<'END'\n${programText(name)}END`).join('\n')}
# In the project, pyenv would refuse to start for a .python-version that it lacks.
machine_python=$(cd / && python3 -c 'import sys; print(sys.executable)')
installer() { "$machine_python" -B ${TOOLS}/python/install.py "$@"; }
${USUAL_INSTALL}() { installer install "$@"; }
${['installer venv', ...managers].join(' ')}
export VIRTUAL_ENV="$PWD/.venv" UV_PYTHON="$PWD/.venv/bin/python" PATH="$PWD/.venv/bin:$PATH"
${install}
[ $? = 0 ]${withPytest ? '\ninstaller pytest' : ''}
`;
}

/** Runs `command` with `name` standing for one of Relay's programs, in the nearest .venv if there is one. */
export function testScript(name: string, program: string, byHand: string, command: string): string {
  return `# By hand: .venv/bin/${byHand}
top=$PWD; until [ -d "$top/.venv" ] || [ -e "$top/.git" ] || [ "$top" = / ]; do top=$(dirname "$top"); done
PATH=$top/.venv/bin:$PATH
${name}() { command python3 -B -c ${shellQuote(programText(program))} "$@"; }
${command}
`;
}
