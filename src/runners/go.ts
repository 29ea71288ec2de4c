import { generic } from './generic.js';
import type { Ecosystem, TestRunner } from './runner.js';

const go: TestRunner = {
  extends: 'common',
  setup: () => `[ -d vendor ] || go mod download || exit
go test -exec=true ./... >/dev/null 2>&1 || true
`,
  setup_derives: false,
  test: () => `events=$(mktemp)
go test -json -count=1 ./... >"$events"
status=$?
awk '
  function field(name,  text) {
    if (!match($0, "\\"" name "\\":\\"([^\\"\\\\\\\\]|\\\\\\\\.)*\\"")) return ""
    text = substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
    gsub(/\\\\\\\\/, "\\001", text); gsub(/\\\\n/, "\\n", text); gsub(/\\\\t/, "\\t", text); gsub(/\\\\"/, "\\"", text)
    gsub(/\\\\u003c/, "<", text); gsub(/\\\\u003e/, ">", text); gsub(/\\\\u0026/, "\\\\&", text); gsub(/\\001/, "\\\\", text)
    return text
  }
  function xml(text) { gsub(/&/, "\\\\&amp;", text); gsub(/</, "\\\\&lt;", text); gsub(/>/, "\\\\&gt;", text); gsub(/"/, "\\\\&quot;", text); return text }
  !/^[{]/ { print; next }
  {
    action = field("Action"); test = field("Test"); output = field("Output"); printf "%s", output
    package = field("Package")
    if (action == "fail" && test == "" && !(package in failing)) test = "[build failed]"
    if (test == "") next
    if (action == "fail") failing[package] = 1
    id = "classname=\\"" xml(package) "\\" name=\\"" xml(test) "\\""
    if (!(id in result)) { order[++count] = id; result[id] = "" }
    if (length(said[id]) < 4000) said[id] = said[id] output
    if (action ~ /^(pass|fail|skip)$/ && result[id] != "fail") result[id] = action
  }
  END {
    report = ENVIRON["RELAY_REPORT"]
    print "<testsuites><testsuite>" > report
    for (at = 1; at <= count; at++) {
      id = order[at]
      body = result[id] == "pass" ? "" : result[id] == "skip" ? "<skipped/>" : "<failure>" xml(said[id]) "</failure>"
      print "<testcase " id ">" body "</testcase>" > report
    }
    print "</testsuite></testsuites>" > report
  }
' "$events"
exit $status
`,
  report: 'junit',
  setup_inputs: ['**/{go.mod,go.sum,go.work,go.work.sum}'],
  tests: ['**/*_test.go', '**/testdata/**'],
  locked: ['**/{go.mod,go.sum,go.work,go.work.sum}', 'vendor/**'],
  readers: generic.readers.slice(0, 1),
};

export const goEcosystem: Ecosystem = {
  runners: { go },
  manifest: /^go\.(mod|work)$/,
  detect: (folder) => (folder.has('go.mod') ? { suites: [{ preset: 'go' }] } : undefined),
  // `./...` stops at another module.
  covers: () => false,
};
