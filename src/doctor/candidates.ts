import { detectPolicy, inFolder } from '../config/detect.js';
import type { Policy, PolicySection, SuiteSection } from '../model/formats.js';
import { listed } from '../model/text.js';
import { ecosystemOf, RUNNERS } from '../runners/index.js';
import { runsLinter } from '../runners/javascript/linters.js';
import type { Folder } from '../runners/project/folder.js';
import { textOf } from '../runners/project/shell.js';
import type { Remedy } from '../runners/runner.js';
import type { Survey } from './survey.js';

/** The policy that one change gives, and the reason for it. */
export interface Change {
  why: string;
  section: PolicySection;
}

const ENV_EXAMPLES = ['.env.test.example', '.env.example', '.env.sample', '.env.dist', '.env.template'];

export function extended(
  section: PolicySection,
  key: 'tests' | 'locked' | 'known_failing' | 'flaky' | 'generated' | 'allow_hosts',
  more: string[],
): PolicySection {
  return more.length === 0 ? section : { ...section, [key]: [...new Set([...(section[key] ?? []), ...more])] };
}

/** A command that is the project's usual way to run its tests, and so what detection has followed. */
const USUAL_TESTS = new RegExp(
  String.raw`\b(?:(?:npm|pnpm|yarn|make)(?: run)? t(?:est)?(?![\w:-])|tox\b|mvnw?\b|(?:${Object.keys(RUNNERS).join('|')})\b(?<!node))|node .*--test\b`,
);

/** The tests as `relay init` would set them up today. The owner's other suites stay, and so at first do their setup and build. */
export function detectedChanges(project: Folder, section: PolicySection): Change[] {
  const { preset, install, runner, test, report, build, suites = [] } = detectPolicy(project);
  const kept = (section.suites ?? []).filter(
    ({ lint, test, command }) => lint || !USUAL_TESTS.test(test ?? command ?? 'npm test'),
  );
  const found = suites.filter(({ lint }) => !lint);
  // Beside another suite of tests, the preset's must be listed too.
  const isListed = found.length === 0 && kept.some(({ lint }) => !lint);
  const all = [...kept, ...(isListed ? [JSON.parse(JSON.stringify({ preset, runner, test, report }))] : found)];
  const atTop = isListed ? { runner: undefined, test: undefined, report: undefined } : { runner, test, report };
  const tests = { ...section, preset, install, ...atTop, reports: undefined, suites: all.length > 0 ? all : undefined };
  const why = "This is how the project's own scripts and CI run its tests.";
  const both = [
    { ...tests, build: section.build ?? build },
    { ...tests, build, setup: undefined },
  ];
  return preset === 'generic' ? [] : both.map((one) => ({ why, section: one }));
}

/** What the project's files show to be missing from a policy that works. What the owner's `comments` name stays out. */
export function additions(project: Folder, section: PolicySection, policy: Policy, comments: string): Change[] {
  const detected = detectPolicy(project);
  const isWanted = (text = ''): boolean => !comments.includes(text);
  const [tests = [], locked = []] = [detected.tests?.filter(isWanted), detected.locked?.filter(isWanted)];
  const linters = (detected.suites ?? []).filter(
    (suite) => suite.lint && isWanted(suite.test) && !runsLinter(project, policy, suite),
  );
  // With no preset, a list of the owner's would replace the generic one.
  const withTests = extended(section, 'tests', section.preset || section.suites || section.tests ? tests : []);
  const withLocks = extended(withTests, 'locked', locked);
  return [
    { why: 'These hold tests, so they are restored for grading.', section: withTests },
    { why: 'The runner loads these before the tests.', section: withLocks },
    {
      why: "The project's scripts or CI run these checks.",
      section: linters.length > 0 ? { ...withLocks, suites: [...(section.suites ?? []), ...linters] } : withLocks,
    },
  ];
}

/** What to try after a survey that found faults, likeliest first. */
export function remediesFor(project: Folder, section: PolicySection, policy: Policy, survey: Survey): Change[] {
  if (survey.problem && survey.generated.length > 0)
    return [
      { why: 'The build writes these tracked files.', section: extended(section, 'generated', survey.generated) },
    ];
  const failing = policy.suites.filter(({ name }) => survey.failing.includes(name)).map(({ folder }) => folder);
  const changes = [section, ...(section.suites ?? [])].flatMap((suite: SuiteSection, index) => {
    const folder = index === 0 ? '' : (suite.folder ?? '');
    // The install at the top may serve a suite below.
    if (suite.lint || (survey.stage === 'tests' && index > 0 && !failing.includes(folder))) return [];
    const below = project.below(folder);
    const remedies = [
      ...(ecosystemOf(suite.preset)?.remedies?.(below, { ...suite, folder }, survey) ?? []),
      ...(survey.stage === 'tests' && failing.includes(folder) ? settingsFor(below, suite) : []),
    ];
    const canRun = !suite.test && !suite.command && (index > 0 || policy.suites.some(({ name }) => name === 'tests'));
    return remedies
      .filter((remedy) => !(remedy.suite?.install && section.setup) && (canRun || !remedy.suite?.runner))
      .map((remedy) => ({ why: remedy.why, section: withRemedy(section, index - 1, folder, remedy) }));
  });
  const unbuilt = {
    why: 'The build fails on the base, and the tests run without it.',
    section: { ...section, build: undefined },
  };
  return survey.stage === 'build' ? [...changes, unbuilt] : changes;
}

/** Settings that a developer's machine or CI has, and a fresh clone lacks. */
function settingsFor(folder: Folder, { preset, runner }: SuiteSection): Remedy[] {
  const example = ENV_EXAMPLES.find(folder.has);
  const testing = [...folder.ci, ...folder.container].find(
    (command) => /test|check|verify/.test(textOf(command)) && command.jobEnv.length + command.env.length > 0,
  );
  const command = runner ?? (preset && RUNNERS[preset].usual);
  const env =
    testing && [...testing.jobEnv, ...testing.env].filter((one) => !one.includes('$') && !command?.includes(one));
  return [
    ...(example && !folder.has('.env') ? [{ why: 'The tests need a .env file.', build: `cp ${example} .env` }] : []),
    ...(command && env?.length
      ? [{ why: `${testing?.source} sets these variables.`, suite: { runner: [...env, command].join(' ') } }]
      : []),
  ];
}

/** `index` is the suite's, or -1 for the top of the policy. */
function withRemedy(section: PolicySection, index: number, folder: string, { suite, build }: Remedy): PolicySection {
  const suites = section.suites?.map((one, at) => (at === index ? { ...one, ...suite } : one));
  const changed = index < 0 ? { ...section, ...suite } : { ...section, suites };
  if (!build) return changed;
  const step = inFolder(folder, build);
  const own = section.build?.trim();
  const steps = !own || own === 'none' ? [] : [/[\n#;]/.test(own) ? `{ ${own}\n}` : own];
  return section.build?.includes(step) ? changed : { ...changed, build: [...steps, step].join(' && ') };
}

/** The last resort: to go on with the suites that do work. One whose command is the owner's own is never dropped. */
export function withoutSuites(section: PolicySection, policy: Policy, survey: Survey): Change[] {
  if (survey.refusedHosts.length > 0) return [];
  const tests = (section.suites ?? []).filter(({ lint }) => !lint);
  const applied = policy.suites.filter(({ lint }) => !lint).slice(-tests.length);
  const broken = tests.filter((_, index) => survey.broken.includes(applied[index]?.name ?? ''));
  // Setup is one script, so its failure names no suite.
  const groups =
    survey.stage === 'setup'
      ? [
          ...tests
            .map((one) => [one])
            .reverse()
            .slice(0, 3),
          tests.slice(1),
        ]
      : [broken];
  return groups
    .filter((group) => group.length > 0 && group.length < tests.length && group.every(({ preset }) => preset))
    .map((group) => {
      const kept = tests.filter((one) => !group.includes(one));
      const isOrphan = ({ lint, folder }: SuiteSection): boolean =>
        Boolean(lint && folder && !kept.some((one) => one.folder === folder));
      const suites = section.suites?.filter((one) => !group.includes(one) && !isOrphan(one));
      const isUsed = kept.some((one) => ecosystemOf(one.preset ?? section.preset) === ecosystemOf(section.preset));
      const names = group.map(({ name, folder, preset }) => name ?? folder ?? preset ?? 'suite');
      const why = `These suites cannot run in the sandbox, so they judge nothing: ${listed(names)}.`;
      return { why, section: { ...section, suites, ...(!isUsed && { preset: undefined, install: undefined }) } };
    });
}
