extends: javascript
# Jest ships no JUnit reporter, so its JSON is converted. A file that cannot load is one failed case, named for it.
test: |
  dir=$PWD bins=; while [ -n "$dir" ]; do bins=$bins$dir/node_modules/.bin: dir=${dir%/*}; done
  json=$(mktemp)
  PATH=$bins$PATH jest --ci --watchman=false --json --outputFile="$json"
  status=$?
  [ -s "$json" ] && node -e '
    const xml = (text) => util.stripVTControlCharacters(text).replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, "")
      .replace(/[&<>"]/g, (char) => "&#" + char.charCodeAt(0) + ";");
    console.log("<testsuites><testsuite>");
    for (const { name, status, message, assertionResults } of JSON.parse(fs.readFileSync(0)).testResults) {
      const file = path.relative(".", name);
      const broken = status === "failed" && !assertionResults.some((test) => test.status === "failed");
      for (const test of [...assertionResults, ...(broken ? [{ fullName: file, status, failureMessages: [message] }] : [])]) {
        const failure = "<failure>" + xml((test.failureMessages ?? []).join("\n")) + "</failure>";
        const body = { passed: "", failed: failure }[test.status] ?? "<skipped/>";
        console.log(`<testcase classname="${xml(file)}" name="${xml(test.fullName)}">${body}</testcase>`);
      }
    }
    console.log("</testsuite></testsuites>");
  ' <"$json" >"$RELAY_REPORT"
  exit $status
tests:
  - "**/{test,spec}.{js,jsx,ts,tsx}"
