import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Policy, SuiteSection } from '../model/formats.js';
import { packageTool, readManifest } from './manifest.js';
import { isFolder } from './policy.js';

const USUAL = /^(?:lint|type-?check|check[-:]types)$/;
const LINTER =
  /^(?=[\w:-]+$)(?:.*[-:])?(?:(?:es|style)?lint|type-?check|types|tsc|(?:format|fmt|prettier)[-:]check|check[-:](?:format|fmt))(?:[-:]|$)/;
/** Scripts that are there to write, or that never end. */
const NOT_A_CHECK = /fix|write|watch|staged|build|gen|commit/;
const CI_FOLDERS = [
  '.github/workflows',
  '.gitea/workflows',
  '.forgejo/workflows',
  '.circleci',
  '.buildkite',
  '.woodpecker',
  '.ci',
];
const CI_FILES = [
  '.gitlab-ci.yml',
  '.travis.yml',
  '.woodpecker.yml',
  'azure-pipelines.yml',
  'bitbucket-pipelines.yml',
  'Jenkinsfile',
];

/**
 * A suite for each lint or type-check script that CI runs, in these folders of `root`; with no CI, for those with the
 * usual names. The scripts at the top are taken to cover the packages below.
 */
export function lintSuites(
  { top, root, files }: { top: string; root: string; files: string[] },
  folders: string[],
): SuiteSection[] {
  const ci = ciText(top);
  const suitesIn = (folder: string): SuiteSection[] => {
    const scripts = scriptsIn(join(root, folder));
    const run = ci === '' ? [...scripts.keys()].filter((name) => USUAL.test(name)) : [...reachedFrom(ci, scripts)];
    const checks = [...scripts.keys()].filter(
      (name) =>
        run.includes(name) &&
        LINTER.test(name) &&
        !NOT_A_CHECK.test(name) &&
        !/--watch\b|\btsc\b.* -w\b/.test(scripts.get(name) ?? ''),
    );
    const isPart = (name: string): boolean =>
      checks.some((other) => other !== name && callsOf(scripts.get(other) ?? '', scripts).includes(name));
    return checks
      .filter((name) => !isPart(name))
      .map((name) => ({
        name: posix.join(folder, name),
        ...(folder && { folder }),
        test: `${packageTool(files, folder)} run ${name}`,
        lint: true,
      }));
  };
  const atTop = folders.includes('') ? suitesIn('') : [];
  return atTop.length > 0 ? atTop : folders.flatMap(suitesIn);
}

/** Whether the policy already runs what a suite of `lintSuites` does, by the script's name or by its command. */
export function runsScript(root: string, policy: Policy, { name = '', folder = '' }: SuiteSection): boolean {
  const [script, scripts] = [posix.basename(name), scriptsIn(join(root, folder))];
  const own = policy.suites.filter((suite) => suite.folder === folder).map(({ test }) => test);
  const commands = [policy.build ?? '', ...own].join('\n');
  return reachedFrom(commands, scripts).has(script) || commands.includes(scripts.get(script) ?? script);
}

function scriptsIn(dir: string): Map<string, string> {
  return new Map(Object.entries(readManifest(dir)?.scripts ?? {}).map(([name, command]) => [name, String(command)]));
}

/** The scripts that a text runs, and those that they run in turn. */
function reachedFrom(text: string, scripts: Map<string, string>): Set<string> {
  const reached = new Set(callsOf(text, scripts));
  for (const name of reached) {
    const commands = [`pre${name}`, name, `post${name}`].map((one) => scripts.get(one) ?? '');
    for (const next of callsOf(commands.join('\n'), scripts)) reached.add(next);
  }
  return reached;
}

function callsOf(text: string, scripts: Map<string, string>): string[] {
  const calls = text.match(/\b(?:npm|pnpm|yarn|bun|turbo|nx|lerna|make|just|run-[sp]|node --run)\b.*/g) ?? [];
  const words = new Set(calls.flatMap((call) => call.split(/[^\w:*-]+|\bnpm:/)));
  return [...scripts.keys()].filter((name) => words.has(name) || words.has(name.replace(/:[^:]+$/, ':*')));
}

/** What CI is told to run, without comments. The shell scripts and the Makefile that it calls count too. */
function ciText(top: string): string {
  const inFolders = CI_FOLDERS.filter((folder) => isFolder(join(top, folder))).flatMap((folder) =>
    readdirSync(join(top, folder)).map((name) => join(folder, name)),
  );
  const read = (path: string): string => {
    try {
      return `${readFileSync(join(top, path), 'utf8').replace(/^[ \t]*#.*/gm, '')}\n`;
    } catch {
      return '';
    }
  };
  const text = [...inFolders, ...CI_FILES].map(read).join('');
  const scripts = text.match(/(?<![\w./-])[\w./-]+\.sh\b|\bscripts?\/[\w/-]+/g) ?? [];
  return text + [...new Set(scripts), ...(/\bmake\b/.test(text) ? ['Makefile'] : [])].map(read).join('');
}
