import type { SuiteSection } from '../../model/formats.js';
import { leavingNoFiles } from '../leave-no-files.js';
import type { Folder } from '../project/folder.js';
import { programOf, unquoted } from '../project/shell.js';
import type { Detection, Failure, Remedy, TestRunner } from '../runner.js';
import { TOOLS } from '../tools.js';
import { readJvmReport } from './report.js';
import { type BuildTool, reportingBuildFailures, runLogged, SHORT_LIVED, tryWrapper } from './scripts.js';

const MAVEN: BuildTool = { program: 'mvn', wrapper: 'mvnw' };
const PLAIN = 'mvn test';

/** Plugins that measure, judge, rewrite or ship the code. Any of them could end the build before its tests. */
const SKIPPED = [
  ...['jacoco', 'enforcer', 'rat', 'license', 'checkstyle', 'pmd', 'cpd', 'spotbugs', 'animal.sniffer', 'japicmp'],
  ...['spotless.check', 'spotless.apply', 'formatter', 'fmt', 'impsort', 'spring-javaformat', 'sort'],
  ...['maven.javadoc', 'maven.source', 'gpg', 'cyclonedx', 'spdx', 'dependency-check'],
  // A module's jar in the local repository would outlive the code that it was made from.
  'maven.install',
];
const OPTIONS = [
  '--batch-mode -Dstyle.color=never',
  // A module that fails must not keep those that depend on it from running. The status then comes from the output.
  '--fail-never -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0',
  '-Dmaven.build.cache.enabled=false -Ddevelocity.cache.local.enabled=false -Dgradle.cache.local.enabled=false',
  ...SKIPPED.map((plugin) => `-D${plugin}.skip=true`),
];
/** A JVM that Docker starts may not know its home. */
const JVM_OPTIONS = `export MAVEN_OPTS="${SHORT_LIVED} -Duser.home=$HOME $MAVEN_OPTS"`;

const NEWER = '3.9.16';
/** Distributions ship a Maven that today's plugins refuse. A newer one lies in the same repository as they do. */
const FETCH_NEWER = `(cd / && command mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy \\
  -Dartifact=org.apache.maven:apache-maven:${NEWER}:tar.gz:bin -DoutputDirectory="$probe") &&
  mkdir -p ${TOOLS}/bin && tar -xzf "$probe"/*.tar.gz -C ${TOOLS} && ln -sf ../apache-maven-${NEWER}/bin/mvn ${TOOLS}/bin && hash -r`;

/**
 * Plugins fetch much only as they run, so setup goes through the tests' own build, past code that does not compile.
 * Surefire fetches its provider only once it has found a class to run, so each module is given one that holds no test.
 */
function setup(install = PLAIN): string {
  const fetching = [
    ...OPTIONS,
    '-Dorg.slf4j.simpleLogger.log.org.apache.maven.cli.transfer.Slf4jMavenTransferListener=warn',
    "-Dmaven.compiler.failOnError=false '-Dtest=RelayProbe,*Test#relayProbe' -Dit.test=RelayProbe -DfailIfNoTests=false",
    '-Dsurefire.failIfNoSpecifiedTests=false -Dfailsafe.failIfNoSpecifiedTests=false -Dit.failIfNoSpecifiedTests=false',
  ];
  const build = `probe=$(mktemp -d)
echo 'package relay; public class RelayProbe {}' >"$probe/RelayProbe.java"
"\${JAVA_HOME:+$JAVA_HOME/bin/}javac" -d "$probe" "$probe/RelayProbe.java" || exit
git -c core.quotePath=false ls-files ':(glob)**/pom.xml' | grep -v '^src/\\|/src/' | while read -r pom; do
  classes="./\${pom%pom.xml}target/test-classes"
  mkdir -p "$classes" && cp -R "$probe/relay" "$classes"
done
build() {
${runLogged(MAVEN, install, fetching)}
}
build
if grep -q 'requires Maven version' "$log" && ${FETCH_NEWER}; then build; fi`;
  return `${JVM_OPTIONS}
${tryWrapper(MAVEN)}
${leavingNoFiles(build)}
! grep -E '^\\[ERROR\\].*(Could not transfer|Could not find artifact|No plugin found|requires Maven version)' "$log" && [ "$status" = 0 ]
`;
}

const FAILURES = String.raw`  /^\[ERROR\] .*\.(java|kt|scala|groovy):/ && length(errors) < 1500 { errors = errors $0 "\n" }
  /Tests run: [0-9]+, Failures: [0-9]+, Errors: [0-9]+, Skipped: [0-9]+(, Flakes: [0-9]+)?$/ && !/Failures: 0, Errors: 0/ { failed = 1 }
  /^\[INFO\] (BUILD FAILURE|Build failures were ignored)/ { failed = 1 }
  /^\[(ERROR|WARNING)\].*(forked VM terminated without|was an error in the forked process|was a timeout)/ { fail("", "[tests cut short]", $0) }
  /^\[ERROR\] Failed to execute goal/ {
    failed = 1; module = $0; sub(/.* on project /, "", module); sub(/:.*/, "", module)
    if (!/maven-(surefire|failsafe)-plugin/ || /resol|offline/) fail(module, "[build failed]", errors $0)
  }`;

export const maven: TestRunner = {
  extends: 'jvm',
  setup,
  setup_derives: false,
  usual: PLAIN,
  test: (runner = PLAIN) => `${JVM_OPTIONS}
${runLogged(MAVEN, runner, ['--offline -DtrimStackTrace=false', ...OPTIONS])}
${reportingBuildFailures(FAILURES)}`,
  report: 'junit',
  reports: ['**/{surefire,failsafe}-reports/TEST-*.xml'],
  setup_inputs: ['**/{pom.xml,mvnw}', '**/.mvn/**'],
  build_outputs: ['**/target/**'],
  readers: [readJvmReport],
};

/** Options that choose what is built and tested. Each may have its value in the next word. */
const CHOOSES = /^(?:-[PD]|-pl$|--(?:activate-profiles|define|projects)\b)/;
const NOT_FOR_TESTS =
  /\$|skip|cover|jacoco|sonar|release$|sign|gpg|token|password|^-D ?(?:style|maven\.(?:repo|wagon)|org\.slf4j|https?\.|(?:test|groups)=)/i;

/** What CI's plainest run of the tests passes to Maven. */
function ciOptions(folder: Folder): string[] {
  const runs = folder.ci
    .filter((command) => /^mvnw?$/.test(programOf(command)))
    .map(({ words }) =>
      words
        .slice(1)
        .join('\n')
        .replace(/^(-[PD]|-pl|--(?:activate-profiles|define|projects))\n/gm, '$1 ')
        .split('\n'),
    )
    .filter((words) => words.some((word) => /^(?:test|package|verify|install)$/.test(word)))
    .filter((words) => !words.some((word) => /(?:skipTests|maven\.test\.skip)(?!=false)/.test(word)))
    .map((words) =>
      words.filter((word) => CHOOSES.test(unquoted(word).split(' ')[0] ?? '') && !NOT_FOR_TESTS.test(word)),
    )
    // A job that tests some modules leaves the others to another.
    .filter((words) => !words.some((word) => /^(?:-pl|--projects)[ =]['"]?[^!'"-]/.test(word)));
  return runs.sort((a, b) => a.length - b.length)[0] ?? [];
}

/** Setup must fetch for the very command that the tests run. */
function running(command: string): Pick<SuiteSection, 'install' | 'runner'> {
  const own = command === PLAIN ? undefined : command;
  return { install: own, runner: own };
}

export function detectMaven(folder: Folder): Detection {
  const plugins = folder
    .read('pom.xml')
    .replace(/<!--.*?-->/gs, '')
    .split('<plugin>');
  const lintsEarly = plugins.some((text) =>
    /(?:maven-checkstyle|maven-pmd|apache-rat)-plugin(?:(?!<\/plugin>).)*<phase>(?:validate|process-sources|compile)</s.test(
      text,
    ),
  );
  const linter: SuiteSection = { name: 'lint', lint: true, test: 'mvn --batch-mode --offline --quiet compile' };
  return {
    suites: [{ preset: 'maven', ...running([PLAIN, ...ciOptions(folder)].join(' ')) }, ...(lintsEarly ? [linter] : [])],
  };
}

export function mavenRemedies(folder: Folder, { runner = PLAIN }: SuiteSection, { log }: Failure): Remedy[] {
  const hasModules = folder.read('pom.xml').includes('<module>');
  const tries: [applies: boolean, why: string, command: string][] = [
    [
      /(?:Source|Target) option [\d.]+ is no longer supported/.test(log) && !runner.includes('compiler.source=8'),
      'This JDK no longer compiles for so old a Java.',
      `${runner} -Dmaven.compiler.source=8 -Dmaven.compiler.target=8`,
    ],
    [
      hasModules && /not been packaged|Could not (?:find|resolve)|could not be resolved|module not found/.test(log),
      "A module needs another's jar.",
      runner.replace(/ test\b(?!-)/, ' package'),
    ],
    [
      /surefire-plugin:2\.(?:1?\d|2[01])\b/.test(log) && folder.read('pom.xml').includes('junit-jupiter'),
      "This Maven's own Surefire is too old to find JUnit 5's tests.",
      runner.replace(/ test\b(?!-)/, ' test-compile org.apache.maven.plugins:maven-surefire-plugin:3.2.5:test'),
    ],
    [/ -(?:P|D(?!maven\.compiler)|-)/.test(runner), "CI's options do not work here.", PLAIN],
  ];
  return tries.flatMap(([applies, why, command]) =>
    applies && command !== runner ? { why, suite: running(command) } : [],
  );
}
