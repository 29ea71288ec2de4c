import { generic } from './generic.js';
import type { Ecosystem, TestRunner } from './runner.js';

const cargo: TestRunner = {
  extends: 'common',
  setup: () => `cargo fetch || exit
cargo test --offline --workspace --no-run >/dev/null 2>&1
crates=$(cargo tree --offline --workspace --depth 0 --prefix none) || exit
cargo clean --offline $(echo "$crates" | awk 'NF { print "-p", $1 }')
`,
  setup_derives: false,
  test: () => `log=$(mktemp)
cargo test --offline --workspace --no-fail-fast --color never >"$log" 2>&1
status=$?
cat "$log"
awk '
  function xml(text) { gsub(/&/, "\\\\&amp;", text); gsub(/</, "\\\\&lt;", text); gsub(/"/, "\\\\&quot;", text); return text }
  function started(  name) {
    if (!match($0, /test [^ ]+( - .*)? \\.\\.\\. /) && !match($0, /^test .* \\.\\.\\. /)) return 0
    name = substr($0, RSTART + 5); sub(/ \\.\\.\\. .*/, "", name)
    midline[++count] = RSTART > 1; said[count] = substr($0, RSTART + length(name) + 10) "\\n"
    sub(/ - should panic$/, "", name); names[count] = name
    return 1
  }
  function finish(  at, body, pass, name) {
    for (at = count; at > 0 && count - dropped > planned; at--) if (ended && midline[at]) { drop[at] = 1; dropped++ }
    for (pass = 1; pass <= 2; pass++) for (at = 1; at <= count && (ignored > 0 || !ended); at++)
      if (!(at in skip) && said[at] ~ (pass == 1 || !ended ? "^ignored[,\\n]" : "ignored")) { skip[at] = 1; ignored-- }
    for (at = 1; at <= count; at++) {
      body = names[at] in failed || said[at] ~ /^FAILED\\n/ || (!ended && said[at] !~ /^ok\\n/) ? "<failure/>" : ""
      if (at in skip && !(names[at] in failed)) body = "<skipped/>"
      name = names[at]; sub(/ \\(line [0-9]+\\)/, "", name)
      if (!(at in drop)) print "<testcase classname=\\"" xml(target) "\\" name=\\"" xml(name) "\\">" body "</testcase>"
    }
    count = planned = dropped = ignored = ended = quoting = open = 0
    split("", skip); split("", drop); split("", failed)
  }
  BEGIN { print "<testsuites><testsuite>" }
  /\\.\\.\\. +(Running|Doc-tests) / { started() }
  /     Running .*\\(.*-[0-9a-f]+\\)$/ { finish(); target = $NF; sub(/.*\\//, "", target); sub(/-[0-9a-f]+\\)$/, "", target); target = $(NF - 1) " " target; next }
  /   Doc-tests [^ ]+$/ { finish(); target = "doc " $NF; next }
  /^error: could not compile / && !open && !broken++ { print "<testcase name=\\"[build failed]\\"><failure/></testcase>" }
  /running [0-9]+ tests?$/ && !open { finish(); planned = $(NF - 1) + 0; open = 1; next }
  /^test result: / && open && $4 + $6 + $8 + $10 == planned && count >= planned { ended = 1; ignored = $8 + 0; open = 0; next }
  /^(failures|successes):$/ && open && count >= planned { quoting = 1; listing = /^f/; split("", failed) }
  quoting { if (open && listing && /^    [^ ]/) failed[substr($0, 5)] = 1; next }
  ended || started() { next }
  count && (length(said[count]) < 200 || /ignored/) { said[count] = substr(said[count], 1, 200) $0 "\\n" }
  END { finish(); print "</testsuite></testsuites>" }
' "$log" >"$RELAY_REPORT"
exit $status
`,
  report: 'junit',
  setup_inputs: ['**/{Cargo.toml,Cargo.lock,rust-toolchain,rust-toolchain.toml}', '**/.cargo/**'],
  tests: ['**/{tests,benches,snapshots,testdata}/**', '**/{tests,*_test,*_tests}.rs'],
  locked: [
    '**/{Cargo.toml,Cargo.lock,rust-toolchain,rust-toolchain.toml,build.rs}',
    '**/.cargo/**',
    '**/.config/nextest.toml',
  ],
  readers: generic.readers.slice(0, 1),
};

export const cargoEcosystem: Ecosystem = {
  runners: { cargo },
  manifest: /^Cargo\.toml$/,
  detect: (folder) => (folder.has('Cargo.toml') ? { suites: [{ preset: 'cargo' }] } : undefined),
};
