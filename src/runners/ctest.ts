import type { SuiteSection } from '../model/formats.js';
import { leavingNoFiles } from './leave-no-files.js';
import type { Folder } from './project/folder.js';
import { programOf, unquoted } from './project/shell.js';
import { junitReader, plainCase } from './reports/readers.js';
import { below, type Reader, type TestCase } from './reports/report.js';
import type { Detection, Ecosystem, Failure, Remedy, TestRunner } from './runner.js';
import { TOOLS } from './tools.js';

const PLAIN = 'cmake && ctest';
/** Outside the project, so that no commit can hold a build, and no build adds to a commit. */
const FOLDERS = `build="${TOOLS}/cmake$PWD/build" fetched="${TOOLS}/cmake$PWD/fetched"
rm -rf "$build" || exit`;
const CONFIGURE = 'command cmake -DBUILD_TESTING=ON "$@" -S . -B "$build" -DFETCHCONTENT_BASE_DIR="$fetched"';

/** Only a project that downloads sources as it is configured needs a setup. */
function setup(install?: string): string {
  if (!install) return '';
  return `${FOLDERS}
cmake() { ${CONFIGURE}; }
${leavingNoFiles(`(\n${install}\n) || exit`)}
rm -rf "$build" "$fetched"/*-build
`;
}

/** In `runner`, `cmake` configures and builds, and `cmake --build .` builds more. What does build is still tested. */
function test(runner = PLAIN): string {
  return `${FOLDERS}
failed() { echo '<testsuite><testcase name="[build failed]"><failure/></testcase></testsuite>' >"$RELAY_REPORT-build"; }
cmake() {
  if [ "$1" = --build ]; then shift 2
  else ${CONFIGURE} -DFETCHCONTENT_FULLY_DISCONNECTED=ON || { failed; return 1; }; set --; fi
  if [ -f "$build/build.ninja" ]; then set -- "$@" -- -k 0; else set -- "$@" -- -k; fi
  command cmake --build "$build" --parallel "$(nproc)" "$@" || failed
}
ctest() {
  # The end of a test's output shows whether it ran to its end.
  printf '\\nset(CTEST_CUSTOM_%s)\\n' 'TEST_OUTPUT_TRUNCATION head' 'MAXIMUM_PASSED_TEST_OUTPUT_SIZE 8192' >>"$build/CTestCustom.cmake"
  command ctest --help | grep -q -e --output-junit || { echo 'This CTest writes no JUnit.'; return 1; }
  (cd "$build" && command ctest "$@" --output-on-failure --output-junit "$RELAY_REPORT")
}
${runner}
status=$?
[ ! -e "$RELAY_REPORT-build" ] || status=1
exit $status
`;
}

/** What each test framework prints last. */
const SUMMARIES = [
  /^\[ {2}PASSED {2}\] \d+ test/m, // GoogleTest and cmocka
  /^All tests passed \(|^(?:\[doctest\] )?test cases: +\d/m, // Catch2 and doctest
  /^\d+ Tests \d+ Failures \d+ Ignored/m, // Unity
  /\*\*\* (?:No errors detected|\d+ failures? (?:is|are) detected)/, // Boost.Test
  /^\d+%: Checks: \d+/m, // Check
  /^(?:OK|Errors) \(.*\d+ tests?\b/m, // CppUTest and CppUnit
  /^(?:Totals: \d+ passed|Pass:? \d+, fail:? \d+)/im, // Qt Test and greatest
];

const readCases = junitReader({
  toCase(element): TestCase {
    const { name, status, skipped } = element;
    // CTest repeats the name as the class, and names its suite after the machine.
    const one = plainCase(element, '');
    // GoogleTest's and Catch2's discovery leave this in place of the tests of a program that did not build.
    if (name === '[build failed]' || /_NOT_BUILT(?:-\w+)?$/.test(name))
      return { ...one, status: 'failed', standIn: 'load' };
    // CTest fails a test that it could not start, but writes it down as skipped.
    const isNotRun = status === 'notrun' && !/^SKIP_/.test(skipped?.message ?? '');
    return isNotRun ? { ...one, status: 'failed', detail: `Not run: ${skipped?.message}` } : one;
  },
});

/**
 * To CTest, a program that exits early with 0 has passed. So one that prints its framework's summary gets a second
 * case, which the inventory then misses; and one that starts a GoogleTest case without summing up has failed.
 */
const read: Reader = async (text, quota, format) => {
  const report = await readCases(text, quota, format);
  // CTest escapes every < in a test's output.
  const outputs = text.split('<testcase ').slice(1);
  const cases = report.cases.flatMap((one, index): TestCase[] => {
    const output = outputs[index]?.split('<system-out>')[1] ?? '';
    if (one.status === 'skipped') return [one];
    if (SUMMARIES.some((summary) => summary.test(output)))
      return [one, quota.take({ id: below(one.id, '[ran to its end]'), status: 'passed' })];
    const isCutShort = one.status === 'passed' && output.includes('[ RUN      ]');
    return [isCutShort ? { ...one, status: 'failed', detail: 'It exited in the middle of a test.' } : one];
  });
  return { ...report, cases };
};

const ctest: TestRunner = {
  extends: 'common',
  setup,
  test,
  report: 'junit',
  setup_inputs: ['**/{CMakeLists.txt,*.cmake}'],
  tests: [
    '**/{test,tests,unittest,unittests,unit_tests,testing,testdata}/**',
    '**/{test,tests,test_*,test-*,*_test,*-test,*_tests,*_unittest,*Test,*Tests,*.test}.{c,cc,cpp,cxx}',
  ],
  locked: ['**/{CMakeLists.txt,*.cmake,*.cmake.in,CMakePresets.json,CMakeUserPresets.json}'],
  readers: [read],
};

/** The project's own CMake code, without comments. */
function listsOf(folder: Folder): string {
  return folder.files
    .filter((file) => /(?:^|\/)CMakeLists\.txt$|\.cmake$/.test(file))
    .filter((file) => !/(?:^|\/)(?:third[-_]?party|extern(?:al)?|vendor|deps|examples?)\//i.test(file))
    .map((file) => folder.read(file).replace(/^\s*#.*/gm, ''))
    .join('\n');
}

/** The options that turn the ordinary tests on and are not on already. */
function testOptions(folder: Folder): string[] {
  const top = folder.read('CMakeLists.txt').replace(/^\s*#.*/gm, '');
  const project = /\bproject\s*\(\s*([\w-]+)/i.exec(top)?.[1] ?? '';
  const declared = [
    ...listsOf(folder)
      .replaceAll('${PROJECT_NAME}', project)
      .matchAll(/option\s*\(\s*([\w-]+)\s+(?:"[^"]*"\s*)?(\w*)/gi),
  ];
  const ofCi = folder.allCi
    .filter((command) => programOf(command) === 'cmake')
    .flatMap(({ words }) =>
      words.flatMap((word) => /^-D([\w-]+)(?::BOOL)?=(?:ON|1|TRUE|YES)$/i.exec(unquoted(word))?.[1] ?? []),
    );
  const isOn = new Set(
    declared.filter(([, , value = '']) => /^(?:ON|TRUE|YES|1)$/i.test(value)).map(([, name]) => name),
  );
  const names = [...declared.map(([, name = '']) => name), ...ofCi.filter((name) => top.includes(name))];
  const turnsOn = (name: string): boolean =>
    /(?:^|[_-]|Build|Enable)(?:unit_?)?test(?:s|ing)?(?:_enabled?)?$/i.test(name) &&
    !/(?:^|_)(?:no|skip|disable|without|install|system|external)_|fuzz|bench|perf|cuda|gpu|valgrind|cover|slow|long|stress|network|integration/i.test(
      name,
    );
  return [...new Set(names)]
    .filter((name) => turnsOn(name) && !isOn.has(name) && name !== 'BUILD_TESTING')
    .map((name) => `-D${name}=ON`);
}

function detect(folder: Folder): Detection | undefined {
  if (!/\bproject\s*\(/i.test(folder.read('CMakeLists.txt'))) return undefined;
  const lists = listsOf(folder);
  if (!/\b(?:add_test|\w+_discover_tests|gtest_add_tests)\s*\(/i.test(lists)) return undefined;
  const configure = ['cmake', ...testOptions(folder)].join(' ');
  const runner = `${configure} && ctest`;
  const fetches = /\b(?:FetchContent_Declare|CPMAddPackage)\b/i.test(lists);
  // A test program's source may have any name.
  const programs = [...folder.read('CMakeLists.txt').matchAll(/\badd_executable\s*\(\s*\S*test\S*\s([^)]*)/gi)];
  const sources = programs.flatMap(([, list = '']) =>
    list.split(/\s+/).filter((file) => /^[\w./-]*test[\w./-]*$/i.test(file)),
  );
  return {
    suites: [{ preset: 'ctest', ...(fetches && { install: configure }), ...(runner !== PLAIN && { runner }) }],
    tests: sources,
  };
}

function remedies(folder: Folder, { runner = PLAIN }: SuiteSection, { log }: Failure): Remedy[] {
  if (!/Unable to find executable|_NOT_BUILT/.test(log) || runner.includes('--target')) return [];
  const targets = [...listsOf(folder).matchAll(/add_custom_target\s*\(\s*([\w-]*(?:tests?|check))\b/gi)];
  return targets.slice(0, 2).map(([, target]) => ({
    why: 'The test programs are not part of the default build.',
    suite: { runner: runner.replace('&& ctest', `&& cmake --build . --target ${target} && ctest`) },
  }));
}

export const ctestEcosystem: Ecosystem = {
  runners: { ctest },
  manifest: /^CMakeLists\.txt$/,
  // Below the top, a CMake project is more often a copy of someone else's, or the native part of a package.
  detect: (folder) => (folder.path ? undefined : detect(folder)),
  remedies,
  causes: [
    {
      kind: 'toolchain',
      pattern: /^This CTest writes no JUnit/m,
      say: () => "Relay needs CMake 3.21, and the sandbox's is older.",
    },
    {
      kind: 'toolchain',
      pattern: /CMake ([\d.]+) or higher is required\.\s+You are running version ([\d.]*\d)/,
      say: ([, wanted, found]) => `The project needs CMake ${wanted}, and the sandbox has ${found}.`,
    },
    {
      kind: 'package',
      pattern: /CMake Error.*\n\s+(?:Could NOT find (\w+)|By not providing "Find(\w+)\.cmake")/,
      say: ([, module, config]) => `The sandbox has no ${module ?? config}, which CMake looks for.`,
    },
    {
      kind: 'program',
      pattern: /\b(cmake|ctest): (?:command )?not found|No CMAKE_(\w+)_COMPILER could be found/,
      say: ([, program, language]) => `The sandbox has no ${program ?? `${language} compiler`}.`,
    },
  ],
  toolchain: {
    name: 'CMake',
    probe: 'cmake --version',
    wanted: (folder) => [
      {
        source: 'CMakeLists.txt',
        version: /cmake_minimum_required\s*\(\s*VERSION\s+(\d+\.\d+)/i.exec(folder.read('CMakeLists.txt'))?.[1],
      },
    ],
  },
};
