import { posix } from 'node:path';
import type { SuiteSection } from '../model/formats.js';
import type { Folder } from './project/folder.js';
import { optionsIn, runsOf, unquoted } from './project/shell.js';
import { pinnedVersions } from './project/versions.js';
import { AWK_XML, readAwkReport } from './reports/awk.js';
import type { Detection, Ecosystem, Failure, Remedy, TestRunner, Wanted } from './runner.js';

const USUAL = 'go test ./...';

/**
 * Prints the output that Go's events hold, and writes one JUnit case for each test: the events take ten times the room.
 * A test that has started and has no result has failed. So has a package that fails with no failed test.
 * A failure within a package that passes is only the output of a test that runs tests of its own.
 */
const TO_JUNIT = String.raw`
  function field(name,  text) {
    if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
    text = substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
    gsub(/\\\\/, "\001", text); gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\"/, "\"", text)
    gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\001/, "\\", text)
    return text
  }
  ${AWK_XML}
  !/^[{]/ { print; next }
  {
    action = field("Action"); test = field("Test"); output = field("Output"); package = field("Package")
    if (output !~ /^ *(=== [A-Z]+|--- PASS:) /) printf "%s", output
    if (action == "build-output" && length(errors) < 4000) errors = errors output
    if (action == "fail" && test == "" && !(package in failing)) { test = "[build failed]"; output = errors }
    if (action == "pass" && test == "") passing[package] = 1
    if (test == "") next
    if (action == "fail") failing[package] = 1
    id = "classname=\"" xml(package) "\" name=\"" xml(test) "\""
    if (!(id in result)) { order[++count] = id; packageOf[id] = package; result[id] = "" }
    if (length(said[id]) < 4000) said[id] = said[id] output
    if (action ~ /^(pass|fail|skip)$/ && result[id] != "fail") result[id] = action
  }
  END {
    report = ENVIRON["RELAY_REPORT"]
    print "<testsuites><testsuite>" > report
    for (at = 1; at <= count; at++) {
      id = order[at]
      if (result[id] == "fail" && packageOf[id] in passing) continue
      body = result[id] == "pass" ? "" : result[id] == "skip" ? "<skipped/>" : "<failure>" xml(said[id]) "</failure>"
      print "<testcase " id ">" body "</testcase>" > report
    }
    print "</testsuite></testsuites>" > report
  }
`;

const go: TestRunner = {
  extends: 'common',
  // Compiling the tests fills the build cache, which is keyed by content.
  setup: (install = '[ -d vendor ] || go mod download') => `{ ${install}
} || exit
go test -exec=true ./... >/dev/null 2>&1 || true
`,
  setup_derives: false,
  usual: USUAL,
  test: (runner = USUAL) => `events=$(mktemp)
${runner.replace(/\bgo test\b/, '$& -json -count=1')} >"$events"
status=$?
awk '${TO_JUNIT}' "$events"
exit $status
`,
  report: 'junit',
  setup_inputs: ['**/{go.mod,go.sum,go.work,go.work.sum}'],
  tests: ['**/*_test.go', '**/{testdata,test_data,test-fixtures,fixtures,_fixtures,__snapshots__}/**', '**/*.golden'],
  locked: ['**/{go.mod,go.sum,go.work,go.work.sum}', 'vendor/**'],
  readers: [readAwkReport],
};

function detect(folder: Folder): Detection | undefined {
  if (!folder.has('go.mod')) return undefined;
  // Of CI's runs the plainest is taken. The race detector and coverage only make the same tests slower.
  const [options = []] = runsOf(folder.ci, /^(?:go test|gotestsum\b.*)$/)
    .map(({ words }) => optionsIn(words, /^--?short$/, /^--?(?:tags|vet|p|timeout|mod)$/))
    .sort((a, b) => a.length - b.length);
  const vets = runsOf(folder.ci, /^go vet$/).some(({ words }) => words.map(unquoted).includes('./...'));
  const runner = options.length > 0 ? ['go test', ...options, './...'].join(' ') : undefined;
  const name = posix.join(folder.path, 'vet');
  return { suites: [{ preset: 'go', runner }, ...(vets ? [{ name, test: 'go vet ./...', lint: true }] : [])] };
}

function remedies(folder: Folder, { runner = USUAL }: SuiteSection, { stage, log }: Failure): Remedy[] {
  if (stage !== 'tests') return [];
  const withOption = (option: string): Remedy['suite'] => ({ runner: runner.replace(/\bgo test\b/, `$& ${option}`) });
  const generates = runsOf(folder.ci, /^go generate$/).length > 0;
  const tries: [applies: boolean, Remedy][] = [
    [
      /^# \[.+\]$/m.test(log) && !runner.includes('-vet'),
      { why: "This Go's vet finds more than the project's did.", suite: withOption('-vet=off') },
    ],
    [generates && /undefined: |no matching files/.test(log), { why: 'CI generates code.', build: 'go generate ./...' }],
    [
      /test timed out after/.test(log) && !runner.includes('-short'),
      { why: 'The long tests do not end in time.', suite: withOption('-short') },
    ],
    [runner !== USUAL, { why: "CI's options do not work here.", suite: { runner: undefined } }],
  ];
  return tries.flatMap(([applies, remedy]) => (applies ? remedy : []));
}

export const goEcosystem: Ecosystem = {
  runners: { go },
  manifest: /^go\.(mod|work)$/,
  detect,
  // `./...` stops at another module.
  covers: () => false,
  remedies,
  causes: [
    {
      kind: 'toolchain',
      pattern: /requires go >= ([\d.]+) \(running go ([\d.]+)|go: download go([\d.]+)\b/,
      say: ([, wanted, found, fetched]) =>
        `The project needs Go ${wanted ?? fetched}, and the sandbox has ${found ?? 'an older one'}.`,
    },
    {
      kind: 'program',
      pattern: /C compiler "(\S+)" not found/,
      say: ([, name]) => `The sandbox has no C compiler (${name}).`,
    },
  ],
  toolchain: {
    name: 'Go',
    probe: 'go version',
    wanted: (folder): Wanted[] => [
      { source: 'go.mod', version: /^go ([\d.]+)/m.exec(folder.read('go.mod'))?.[1] },
      ...pinnedVersions(folder, ['.go-version'], 'go|golang'),
    ],
  },
};
