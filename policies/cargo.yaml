extends: common
# Dependencies stay built. The workspace's own crates do not: cargo trusts file times, and could reuse the base's.
setup: |
  cargo fetch || exit
  cargo test --offline --workspace --no-run >/dev/null 2>&1
  crates=$(cargo tree --offline --workspace --depth 0 --prefix none) || exit
  cargo clean --offline $(echo "$crates" | awk 'NF { print "-p", $1 }')
setup_inputs:
  - "**/{Cargo.toml,Cargo.lock,rust-toolchain,rust-toolchain.toml}"
  - "**/.cargo/**"
# Stable Rust has no machine-readable test output, so its lines are converted to JUnit.
test: |
  log=$(mktemp)
  cargo test --offline --workspace --no-fail-fast --color never >"$log" 2>&1
  status=$?
  cat "$log"
  awk '
    function xml(text) { gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text); gsub(/"/, "\\&quot;", text); return text }
    BEGIN { print "<testsuites><testsuite>" }
    /^ +Running .*\)$/ { target = $NF; sub(/.*\//, "", target); sub(/-[0-9a-f]+\)$/, "", target); target = $(NF - 1) " " target; quoting = 0 }
    /^ +Doc-tests / { target = "doc " $2; quoting = 0 }
    /^error: could not compile / && !broken++ { print "<testcase name=\"[build failed]\"><failure/></testcase>" }
    /^(failures|successes):$/ { quoting = 1 }
    !quoting && /^test .* \.\.\. / {
      name = substr($0, 6); result = name; sub(/ \.\.\. .*/, "", name); result = substr(result, length(name) + 6)
      sub(/ \(line [0-9]+\)/, "", name); sub(/ - should panic$/, "", name)
      body = result == "ok" ? "" : result ~ /^ignored/ ? "<skipped/>" : "<failure/>"
      print "<testcase classname=\"" xml(target) "\" name=\"" xml(name) "\">" body "</testcase>"
    }
    END { print "</testsuite></testsuites>" }
  ' "$log" >"$RELAY_REPORT"
  exit $status
report: junit
tests:
  - "**/{tests,benches,snapshots,testdata}/**"
  - "**/{tests,*_test,*_tests}.rs"
locked:
  - "**/{Cargo.toml,Cargo.lock,rust-toolchain,rust-toolchain.toml,build.rs}"
  - "**/.cargo/**"
  - "**/.config/nextest.toml"
