import type { SuiteSection } from '../../model/formats.js';
import type { Folder } from '../project/folder.js';
import { textOf } from '../project/shell.js';
import { pinnedVersions, versionIn } from '../project/versions.js';
import type { Ecosystem, Failure, Remedy, Wanted } from '../runner.js';
import { detect, fallback, isTestStep, RUNNERS, testScriptSteps, testsEveryPackage } from './detect.js';
import { fullerInstalls, installRemedies } from './install.js';
import { isWorkspace, manifestOf, packageManagerOf } from './manifest.js';

function remedies(folder: Folder, suite: SuiteSection, { stage, log }: Failure): Remedy[] {
  if (stage === 'setup') return installRemedies(folder, suite.install, log);
  const { scripts } = manifestOf(folder);
  const steps = testScriptSteps(folder).filter(isTestStep);
  const step = steps.find((one) => textOf(one) === suite.runner) ?? steps.find((one) => one.preset === suite.preset);
  const builds = ['build', 'compile', 'prepare', 'prepack', 'prepublishOnly']
    .filter((name) => name in scripts)
    .slice(0, 2);
  const lacksOwnFile =
    /Cannot find|Failed to (?:resolve|load)|ENOENT|Could not (?:find|resolve)|No test|not find any/i.test(log);
  return [
    ...(stage === 'tests' && lacksOwnFile ? builds : []).map((name) => ({
      why: 'The tests need what this script makes.',
      build: `${packageManagerOf(folder)} run ${name}`,
    })),
    ...(step?.coverage?.[0] === 'nyc' && stage === 'tests'
      ? [
          {
            why: 'The tests need what nyc loads.',
            suite: {
              runner: textOf({
                env: step.env,
                words: [...step.coverage, '--silent', '--check-coverage=false', ...step.words],
              }),
            },
          },
        ]
      : []),
    ...(lacksOwnFile || /not found|bindings/.test(log) ? fullerInstalls(folder, suite.install) : []),
  ];
}

function presetsOf(folder: Folder): unknown[] {
  return detect(folder)?.suites.flatMap(({ preset }) => preset ?? []) ?? [];
}

/** Only some runners search every folder. A package with a test script of its own is otherwise run by that. */
function covers(outer: Folder, inner: Folder): boolean {
  const isAlike = presetsOf(inner).every((preset) => presetsOf(outer).includes(preset));
  if (testScriptSteps(inner).length === 0) return isAlike || !isWorkspace(outer);
  return (
    isAlike &&
    !testsEveryPackage(outer) &&
    presetsOf(inner).every((preset) => /^(?:jest|vitest|node)$/.test(String(preset)))
  );
}

export const javascriptEcosystem: Ecosystem = {
  runners: RUNNERS,
  manifest: /^package\.json$/,
  detect,
  fallback,
  covers,
  remedies,
  causes: [
    {
      kind: 'package',
      pattern: /Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)[^']*'/,
      say: ([, name = ''], files) =>
        files.some((file) => `/${file}`.includes(`/${name}/`) || `/${file}`.includes(`/${name}.`))
          ? undefined
          : `The package ${name} is not installed.`,
    },
    {
      kind: 'toolchain',
      pattern:
        /engine "node" is incompatible.*Expected version "([^"]+)"\. Got "([^"]+)"|error (?:notsup )?Required: \{"node":"([^"]+)"[\s\S]*?Actual: +\{[^}]*"node":"([^"]+)"/,
      say: ([, ...groups]) => {
        const [wanted, found] = groups.filter(Boolean);
        return `A package needs Node ${wanted}, and the sandbox has ${found}.`;
      },
    },
    {
      kind: 'toolchain',
      pattern: /node: bad option: (\S+)|No such built-in module: (\S+)/,
      say: ([, option, module]) => `The sandbox's Node is too old to know ${option ?? module}.`,
    },
  ],
  toolchain: {
    name: 'Node',
    probe: 'node --version',
    wanted(folder): Wanted[] {
      const { engines, volta } = manifestOf(folder);
      const inManifest = [engines?.node, volta?.node].map((text) => ({
        version: versionIn(String(text)),
        source: 'package.json',
      }));
      return [...inManifest, ...pinnedVersions(folder, ['.nvmrc', '.node-version'], 'node|nodejs')];
    },
  },
};
