import { posix } from 'node:path';
import type { SuiteSection } from '../../model/formats.js';
import { escapeGlob } from '../../model/globs.js';
import type { Folder } from '../project/folder.js';
import { programOf } from '../project/shell.js';
import { pinnedVersions } from '../project/versions.js';
import type { Cause, Detection, Ecosystem, Failure, Remedy, Wanted } from '../runner.js';
import { detectGradle, gradle, gradleRemedies } from './gradle.js';
import { detectMaven, maven, mavenRemedies } from './maven.js';
import { WITH_NEWEST_JDK } from './scripts.js';

const NEEDS_NEWER_JDK =
  /release version \d+ not supported|invalid (?:target|source) release|class file (?:has wrong )?version \d|requires JVM/;
const GRADLE_FILES = ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];
const SOURCE = /\.(?:java|kt|groovy|scala)$/;
/** A class file's version is its Java's and this much. */
const CLASS_FILE_OFFSET = 44;

function hasGradle(folder: Folder): boolean {
  return GRADLE_FILES.some(folder.has);
}

function detect(folder: Folder): Detection | undefined {
  // An app in another language may hold a Gradle project, for Android, with no tests of its own.
  if (!folder.files.some((file) => SOURCE.test(file) && (!folder.path || /test/i.test(file)))) return undefined;
  const uses = (pattern: RegExp): boolean => folder.ci.some((command) => pattern.test(programOf(command)));
  const isMaven = folder.has('pom.xml') && !(hasGradle(folder) && uses(/^gradlew?$/) && !uses(/^mvnw?$/));
  if (!isMaven && !hasGradle(folder)) return undefined;
  return { ...(isMaven ? detectMaven(folder) : detectGradle(folder)), tests: testFolders(folder) };
}

/** The folders that a build names for its tests, and those named for tests that lie beside a build file. */
function testFolders(folder: Folder): string[] {
  const builds = folder.files.filter((file) => jvmEcosystem.manifest.test(posix.basename(file)));
  return builds.flatMap((file) => {
    const named = folder
      .read(file)
      .matchAll(/<testSourceDirectory>\s*(?:\$\{(?:project\.)?basedir\}\/)?([^$<]+?)\/?\s*</g);
    const paths = ['test', 'tests', ...[...named].map(([, path = '']) => path)].map((path) =>
      posix.join(file, '..', path),
    );
    // A module may itself be named `test`, and some projects keep their tests among their sources.
    const isOnlyTests = (path: string): boolean =>
      !/^\.|(?:^|\/)src$/.test(path) && !folder.files.some((one) => one.startsWith(`${path}/src/main/`));
    return paths.filter(isOnlyTests).map((path) => `${escapeGlob(path)}/**`);
  });
}

function remedies(folder: Folder, suite: SuiteSection, failure: Failure): Remedy[] {
  const command = suite.runner ?? (suite.preset === 'maven' ? maven : gradle).usual;
  const newer = `${WITH_NEWEST_JDK} ${command}`;
  const withNewerJdk: Remedy[] =
    NEEDS_NEWER_JDK.test(failure.log) && !command?.includes('JAVA_HOME=')
      ? [{ why: 'The project needs a newer JDK than the usual one.', suite: { install: newer, runner: newer } }]
      : [];
  if (suite.preset === 'maven') return [...withNewerJdk, ...mavenRemedies(folder, suite, failure)];
  const withMaven: Remedy = {
    why: 'Gradle does not work here, and the project also builds with Maven.',
    suite: { preset: 'maven', install: undefined, runner: undefined },
  };
  return [...withNewerJdk, ...gradleRemedies(suite), ...(folder.has('pom.xml') ? [withMaven] : [])];
}

function wanted(folder: Folder): Wanted[] {
  const patterns: [string, RegExp][] = [
    ['pom.xml', /<(?:maven\.compiler\.(?:release|source)|release|java\.version)>\s*([\d.]+)\s*</],
    ...GRADLE_FILES.map((file): [string, RegExp] => [file, /(?:JavaLanguageVersion\.of|jvmToolchain)\((\d+)/]),
    ['.sdkmanrc', /^java=(\d+)/m],
  ];
  const found = patterns.map(([source, pattern]) => ({ source, version: pattern.exec(folder.read(source))?.[1] }));
  // Java 8 is also called 1.8.
  return [...found, ...pinnedVersions(folder, ['.java-version'], 'java')].map(({ source, version }) => ({
    source,
    version: version?.replace(/^1\./, '').split('.')[0],
  }));
}

const causes: Cause[] = [
  {
    kind: 'toolchain',
    pattern: /release version (\d+) not supported|invalid (?:target|source) release:? (\d+)/,
    say: ([, release, target]) => `The sandbox's JDK cannot compile for Java ${release ?? target}.`,
  },
  {
    kind: 'toolchain',
    pattern: /(?:Source|Target) option ([\d.]+) is no longer supported/,
    say: ([, version]) => `The sandbox's JDK is too new to compile for Java ${version}.`,
  },
  {
    kind: 'toolchain',
    pattern: /bad class file: \/modules\/java\./,
    say: () => "The project's compiler plugin is too old for the sandbox's JDK.",
  },
  {
    kind: 'toolchain',
    pattern: /\(class file version (\d+)\.\d+\), this version|class file has wrong version (\d+)/,
    say: ([, run, compile]) =>
      `A dependency needs Java ${Number(run ?? compile) - CLASS_FILE_OFFSET}, and the sandbox's JDK is older.`,
  },
  {
    kind: 'toolchain',
    pattern: /Unsupported class file major version (\d+)/,
    say: ([, version]) => `A tool of the build is too old for Java ${Number(version) - CLASS_FILE_OFFSET}.`,
  },
  {
    kind: 'toolchain',
    pattern:
      /(?:Cannot find a Java installation|No matching toolchains|No compatible toolchains).*languageVersion=(\d+)|Cannot find matching toolchain[\s\S]{0,200}?version='([^']+)'|Gradle requires JVM (\d+)/,
    say: ([, ...versions]) => `The build asks for JDK ${versions.find(Boolean)}, which the sandbox does not have.`,
  },
  {
    kind: 'toolchain',
    pattern: /requires Maven version (\d[\d.]*\d)/,
    say: ([, version]) => `A plugin needs Maven ${version}, and the sandbox's is older.`,
  },
  {
    kind: 'toolchain',
    pattern: /Could not (?:find method|[gs]et unknown property)[\s\S]*gradlew could not fetch its gradle/,
    say: () => "gradlew could not fetch the project's Gradle, and the build does not work with the machine's.",
  },
  {
    kind: 'program',
    pattern: /\b(mvn|gradle|javac): (?:command )?not found/,
    say: ([, program]) => `The sandbox has no ${program}.`,
  },
  {
    kind: 'package',
    pattern:
      /in offline mode and the artifact (\S+) has not been downloaded|No cached version of (\S+) available for offline/,
    say: ([, ofMaven, ofGradle]) => `Setup did not fetch ${ofMaven ?? ofGradle}.`,
  },
];

export const jvmEcosystem: Ecosystem = {
  runners: { maven, gradle },
  manifest: /^(?:pom\.xml|(?:build|settings)\.gradle(?:\.kts)?)$/,
  detect,
  remedies,
  causes,
  toolchain: {
    name: 'Java',
    probe: String.raw`"${'$'}{JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | sed -n 's/.* version "\(1\.\)\{0,1\}\([0-9.]*\).*/\2/p'`,
    wanted,
  },
};
