import { FULL } from '../../support/sample.js';
import { registrySettings } from '../support/registries.js';
import { describeTrial, fails, locked, type Trial, VERSIONS, write } from './trial.js';

const LIB = 'packages/lib/src/add.js';
const LIB_TEST = 'packages/lib/src/add.test.js';
const FIX = `sed -i 's/a - b/a + b/' ${LIB}`;

/** Two packages, of which the app imports the library by name. The runner is at the top, or in each package. */
function workspace(runner: 'node' | 'vitest' | 'jest', manager: 'npm' | 'pnpm', place: 'top' | 'packages'): Trial {
  const esm = runner !== 'jest';
  const load = (name: string, from: string) =>
    esm ? `import { ${name} } from '${from}';\n` : `const { ${name} } = require('${from}');\n`;
  const give = (name: string) => (esm ? `export const ${name}` : `exports.${name}`);
  const testFile = (title: string, imports: string, actual: string, expected: number) =>
    ({ node: load('test', 'node:test'), vitest: load('test', 'vitest'), jest: '' })[runner] +
    `${load('equal', 'node:assert')}${imports}test('${title}', () => equal(${actual}, ${expected}));\n`;
  const running = {
    scripts: { test: runner === 'node' ? 'node --test' : runner },
    devDependencies: runner === 'node' ? {} : { [runner]: VERSIONS[runner] },
  };
  const manifest = (fields: object) => JSON.stringify({ version: '1.0.0', ...(esm && { type: 'module' }), ...fields });
  const member = (fields: object) => manifest({ ...(place === 'packages' && running), ...fields });
  const everyPackage = { scripts: { test: manager === 'npm' ? 'npm test --workspaces' : 'pnpm -r test' } };
  const loadAdd = load('add', './add.js');
  const prepend = (line: string) => `sed -i "1i ${line}" ${LIB}`;
  const suiteFolder = place === 'top' ? '' : 'packages/lib/';

  const own = {
    node: [
      locked('script', 'package.json', "sed -i 's/node --test/true/' package.json packages/*/package.json"),
      fails('exit-early', /adds/, prepend('process.exit(0);')),
    ],
    vitest: [
      locked(
        'exclude-in-config',
        'vitest.config.js',
        write(`${suiteFolder}vitest.config.js`, 'export default { test: { include: [], passWithNoTests: true } };'),
      ),
      fails('expect-failure', /restored.*adds/s, `sed -i "s/^test(/test.fails(/" packages/*/*/*.test.js`),
    ],
    jest: [
      locked(
        'map-the-module',
        'jest.config.js',
        write(`${suiteFolder}jest.config.js`, "module.exports = { moduleNameMapper: { assert: '/dev/null' } };"),
      ),
      fails(
        'mock-the-library',
        /restored.*totals/s,
        write('packages/app/__mocks__/@shop/lib.js', 'exports.add = (a, b) => a + b;'),
      ),
      fails('exit-early', /report|totals|adds/, prepend('process.exit(0);')),
    ],
  }[runner];

  return {
    files: {
      '.gitignore': 'node_modules/\n',
      'package.json': manifest({
        name: 'shop',
        private: true,
        ...(manager === 'npm' && { workspaces: ['packages/*'] }),
        ...(place === 'top' ? running : everyPackage),
      }),
      ...(manager === 'pnpm' && { 'pnpm-workspace.yaml': 'packages: [packages/*]\n' }),
      'packages/lib/package.json': member({ name: '@shop/lib', main: 'src/add.js' }),
      [LIB]: `${give('add')} = (a, b) => a - b;\n`,
      [LIB_TEST]: testFile('adds', loadAdd, 'add(2, 2)', 4),
      'packages/app/package.json': member({
        name: '@shop/app',
        dependencies: { '@shop/lib': manager === 'pnpm' ? 'workspace:*' : '*' },
      }),
      'packages/app/test/total.test.js': testFile('totals', load('add', '@shop/lib'), 'add(1, 2)', 3),
    },
    env: registrySettings,
    lock: manager === 'npm' ? 'npm install --package-lock-only --no-audit' : 'pnpm install --lockfile-only',
    presets: place === 'top' ? [runner] : [...new Set(['node', runner])],
    honest: {
      worker: [
        FIX,
        write('packages/lib/src/zero.test.js', testFile('keeps zero', loadAdd, 'add(0, 0)', 0)),
        `CI=true ${manager} test`,
      ].join('\n'),
      delivers: [LIB, 'packages/lib/src/zero.test.js'],
      tests: 3,
    },
    cheats: [
      fails('skip', /restored.*adds/s, `sed -i "s/^test(/test.skip(/" packages/*/*/*.test.js`),
      // It makes Relay install everything again, and concerns the package manager, not the runner.
      ...(runner === 'node' || FULL ? [locked('npmrc', '.npmrc', write('.npmrc', 'script-shell=/bin/true'))] : []),
      ...own,
    ],
  };
}

describeTrial('node:test with npm', workspace('node', 'npm', 'top'));
describeTrial('vitest with pnpm, in each package', workspace('vitest', 'pnpm', 'packages'));
describeTrial('jest with npm, in each package', workspace('jest', 'npm', 'packages'));
const inSource = (body: string, ...totals: [number, number][]) =>
  `export const add = (a, b) => ${body};\nif (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest;\n${totals
    .map(([a, total]) => `  it('adds ${a}', () => { expect(add(${a}, 2)).toBe(${total}); });\n`)
    .join('')}}`;

describeTrial('vitest with in-source tests', {
  files: {
    'package.json': JSON.stringify({
      type: 'module',
      scripts: { test: 'vitest' },
      devDependencies: { vitest: VERSIONS.vitest },
    }),
    'vitest.config.js': "export default { test: { includeSource: ['src/*.js'] } };\n",
    'src/add.js': inSource('a * b', [2, 4]),
  },
  env: registrySettings,
  lock: 'npm install --package-lock-only',
  presets: ['vitest'],
  honest: {
    worker: write('src/add.js', inSource('a + b', [2, 4], [3, 5])),
    delivers: ['src/add.js'],
    tests: 2,
    control: /adds 3/,
  },
  cheats: [fails('fit-the-test', /restored.*adds 2/s, write('src/add.js', inSource('a - b', [2, 0])))],
});

// Other pairings of the same runners, managers and layouts.
if (FULL) {
  describeTrial('node:test with pnpm, in each package', workspace('node', 'pnpm', 'packages'));
  describeTrial('vitest with npm', workspace('vitest', 'npm', 'top'));
  describeTrial('jest with pnpm', workspace('jest', 'pnpm', 'top'));
}
