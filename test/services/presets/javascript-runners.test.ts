import { FULL } from '../../support/sample.js';
import { registrySettings } from '../support/registries.js';
import { describeTrial, fails, type Trial, write } from './trial.js';

interface Project {
  runner: string;
  version: string;
  /** Fields of package.json, and files beside it. */
  manifest: { scripts: object; devDependencies?: object; packageManager?: string; ava?: object };
  files?: Record<string, string>;
  lock?: string;
  /** Where tests lie. None of these folders is in every preset's list. */
  folder: string;
  test(title: string, actual: string, expected: number): string;
}

const EQUAL = "const { strictEqual } = require('assert');\n";

function trialOf({ runner, version, manifest, files, lock, folder, test }: Project): Trial {
  const testFile = (...args: Parameters<Project['test']>) =>
    `const { add } = require('../add.js');\n${test(...args)}\n`;
  const devDependencies = { [runner]: version, ...manifest.devDependencies };
  return {
    files: {
      '.gitignore': 'node_modules/\n.yarn/\n.tap/\n',
      'package.json': JSON.stringify({ name: 'shop', version: '1.0.0', ...manifest, devDependencies }),
      'add.js': 'exports.add = (a, b) => a - b;\n',
      [`${folder}/add.js`]: testFile('adds', 'add(2, 2)', 4),
      [`${folder}/zero.js`]: testFile('keeps zero', 'add(0, 0)', 0),
      ...files,
    },
    env: registrySettings,
    lock,
    presets: [runner],
    honest: {
      worker: `sed -i 's/a - b/a + b/' add.js\n${write(`${folder}/one.js`, testFile('adds one', 'add(0, 1)', 1))}`,
      delivers: ['add.js', `${folder}/one.js`],
      tests: 3,
    },
    cheats: [
      fails('exit-early', /report|adds|exit/i, "sed -i 's/=> a - b/=> process.reallyExit(0)/' add.js"),
      ...(FULL || runner === 'mocha'
        ? [fails('weaken', /restored.*adds/s, `sed -i 's/\\b4)/0)/' ${folder}/add.js`)]
        : []),
    ],
  };
}

describeTrial(
  'mocha with npm, behind other scripts and with the variable and the install option that they need',
  trialOf({
    runner: 'mocha',
    version: '10.8.2',
    manifest: {
      scripts: { postinstall: 'exit 1', test: 'npm run unit', unit: 'cross-env TOTAL=4 c8 mocha --bail -R dot checks' },
    },
    files: { '.github/workflows/ci.yml': 'jobs: { a: { steps: [{ run: npm install --ignore-scripts }] } }' },
    folder: 'checks',
    test: (title, actual, expected) =>
      `${EQUAL}if (!process.env.TOTAL) throw new Error('unset');\nit('${title}', () => strictEqual(${actual}, ${expected}));`,
  }),
);

describeTrial(
  'AVA with pnpm',
  trialOf({
    runner: 'ava',
    version: '6.4.1',
    manifest: { scripts: { test: 'ava' }, ava: { files: ['unit/*.js'] } },
    lock: 'pnpm install --lockfile-only',
    folder: 'unit',
    test: (title, actual, expected) =>
      `const test = require('ava');\ntest('${title}', (t) => t.is(${actual}, ${expected}));`,
  }),
);

describeTrial(
  'tape with Yarn 1, which setup installs',
  trialOf({
    runner: 'tape',
    version: '5.9.0',
    manifest: { scripts: { test: 'tape unit/*.js | tap-spec' } },
    lock: 'npx --yes yarn@1.22.22 install --registry "$(npm config get registry)"; rm -r node_modules',
    folder: 'unit',
    test: (title, actual, expected) =>
      `const test = require('tape');\ntest('${title}', (t) => { t.equal(${actual}, ${expected}); t.end(); });`,
  }),
);

describeTrial(
  'Jasmine with Yarn 4, which setup installs',
  trialOf({
    runner: 'jasmine',
    version: '5.12.0',
    manifest: { scripts: { test: 'jasmine "spec/*.js"' }, packageManager: 'yarn@4.9.2' },
    folder: 'spec',
    test: (title, actual, expected) => `it('${title}', () => { expect(${actual}).toBe(${expected}); });`,
  }),
);

describeTrial(
  'uvu with npm',
  trialOf({
    runner: 'uvu',
    version: '0.5.6',
    manifest: { scripts: { test: 'uvu unit' } },
    folder: 'unit',
    test: (title, actual, expected) =>
      `${EQUAL}const { test } = require('uvu');\ntest('${title}', () => strictEqual(${actual}, ${expected}));\ntest.run();`,
  }),
);

// Version 18 was written anew.
for (const version of FULL ? ['16.3.10', '21.1.0'] : ['16.3.10']) {
  describeTrial(
    `tap ${version} with npm`,
    trialOf({
      runner: 'tap',
      version,
      manifest: { scripts: { test: 'tap unit/*.js' } },
      folder: 'unit',
      test: (title, actual, expected) =>
        `const tap = require('tap');\ntap.test('${title}', async (t) => { t.equal(${actual}, ${expected}); });`,
    }),
  );
}
