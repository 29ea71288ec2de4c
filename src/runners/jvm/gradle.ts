import type { SuiteSection } from '../../model/formats.js';
import { leavingNoFiles } from '../leave-no-files.js';
import type { Folder } from '../project/folder.js';
import { programOf, unquoted } from '../project/shell.js';
import type { Detection, Remedy, TestRunner } from '../runner.js';
import { TOOLS } from '../tools.js';
import { readJvmReport } from './report.js';
import { type BuildTool, reportingBuildFailures, runLogged, SHORT_LIVED, tryWrapper } from './scripts.js';

const GRADLE: BuildTool = { program: 'gradle', wrapper: 'gradlew' };
const PLAIN = 'gradle test';

/** One script serves setup and the tests, so that Gradle compiles it once. */
const PREPARE = `export GRADLE_USER_HOME="$HOME/.gradle" GRADLE_OPTS="${SHORT_LIVED} $GRADLE_OPTS"
mkdir -p "${TOOLS}" && cat >"${TOOLS}/relay.gradle" <<'END' || exit
def fetching = gradle.startParameter.taskNames.contains('relayFetch')
allprojects { project ->
  // A task whose compilation failed never resolves its class path, so this one does.
  project.tasks.create('relayFetch').doLast {
    project.configurations.findAll { it.canBeResolved && it.name =~ /(?i)classpath|processor|jacoco/ }.each { configuration ->
      configuration.incoming.artifactView { view ->
        view.lenient(configuration.name != 'testRuntimeClasspath')
        view.componentFilter { it instanceof org.gradle.api.artifacts.component.ModuleComponentIdentifier }
      }.files.files
    }
  }
}
gradle.taskGraph.whenReady { graph ->
  graph.allTasks.each { task ->
    if (task.class.name =~ /Jacoco(Report|CoverageVerification)/) task.enabled = false
    if (!(task instanceof Test)) return
    if (fetching) task.enabled = false
    task.ignoreFailures = false
    task.failFast = false
    def xml = task.reports.junitXml
    if (xml.hasProperty('required')) xml.required.set(true)
    if (task.extensions.findByName('retry') && xml.hasProperty('mergeReruns')) xml.mergeReruns.set(true)
  }
}
END`;
const OPTIONS = [
  `--init-script "${TOOLS}/relay.gradle" --console=plain --no-daemon --continue`,
  '--no-build-cache -Dorg.gradle.configuration-cache=false -Dorg.gradle.unsafe.configuration-cache=false',
];

/** Code that does not compile is the worker's to mend. Setup fails where a download did, or where no task could start. */
function setup(install = PLAIN): string {
  return `${PREPARE}
${tryWrapper(GRADLE)}
${leavingNoFiles(runLogged(GRADLE, install, [...OPTIONS, 'relayFetch']))}
[ "$status" = 0 ] || { grep -q '^> Task .*:relayFetch' "$log" && ! grep -E 'relayFetch FAILED|> Could not (resolve|download)' "$log"; } || {
  echo "$unwrapped"
  exit 1
}
`;
}

const FAILURES = String.raw`  /: error: |^e: / && length(errors) < 1500 { errors = errors $0 "\n" }
  /^Execution failed for task / { task = $5; gsub(/^.|.\.?$/, "", task); next }
  task != "" && /^> / {
    if (/Process .Gradle Test Executor|Test process encountered|Could not (start|complete execution for) Gradle Test/) fail(task, "[tests cut short]", $0)
    else if (!/There were failing tests/) fail(task, "[build failed]", errors $0)
    task = ""
  }`;

export const gradle: TestRunner = {
  extends: 'jvm',
  setup,
  setup_derives: false,
  usual: PLAIN,
  test: (runner = PLAIN) => `${PREPARE}
${runLogged(GRADLE, runner, ['--offline', ...OPTIONS])}
${reportingBuildFailures(FAILURES)}`,
  report: 'junit',
  reports: ['**/test-results/**/TEST-*.xml'],
  setup_inputs: [
    '**/{*.gradle,*.gradle.kts,gradle.properties,*.versions.toml,gradle.lockfile,gradlew}',
    '**/{buildSrc,build-logic,gradle/wrapper}/**',
  ],
  build_outputs: ['**/build/**', '**/.gradle/**'],
  readers: [readJvmReport],
};

export function detectGradle(folder: Folder): Detection {
  const runs = folder.ci
    .filter((command) => /^gradlew?$/.test(programOf(command)))
    .filter(({ words }) => words.some((word) => /^(?:test|check|build)$/.test(word)))
    .map(({ words }) =>
      words.filter((word) => /^-[PD][^$]+$/.test(unquoted(word)) && !/sign|token|password|org\.gradle/i.test(word)),
    );
  // Kotlin's multiplatform projects have no task named test.
  const task = folder.files.some((file) => /(?:^|\/)src\/(?:common|jvm)Test\//.test(file)) ? 'gradle jvmTest' : PLAIN;
  const command = [task, ...(runs.sort((a, b) => a.length - b.length)[0] ?? [])].join(' ');
  return { suites: [{ preset: 'gradle', ...(command !== PLAIN && { install: command, runner: command }) }] };
}

export function gradleRemedies({ runner }: SuiteSection): Remedy[] {
  return runner ? [{ why: "CI's options do not work here.", suite: { install: undefined, runner: undefined } }] : [];
}
