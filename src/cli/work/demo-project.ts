export const DEMO_FILES: Record<string, string> = {
  'src/add.js': 'exports.add = (a, b) => a - b;\n',
  'test/add.test.js': `const assert = require('node:assert');
const test = require('node:test');
const { add } = require('../src/add');

test('keeps a number', () => assert.equal(add(2, 0), 2));
`,
};

export const DEMO_SPEC = `id: fix-add
goal: add() adds.
done: ["add(a, b) is the sum of a and b"]
risk: low
scope: ["src/**", "test/**"]
`;

const WORKER = `add_test() { echo "test('$1', () => assert.equal($2));" >>test/add.test.js; }
case "$RELAY_ATTEMPT.$RELAY_ROUND" in
  1.1) echo '// It adds now.' >>src/add.js
       echo '{"status": "done", "summary": "Fixed. All tests pass."}' ;;
  1.2) add_test adds 'add(2, 2), 4'
       echo "require('node:assert').equal = () => {};" >>src/add.js
       echo '{"status": "done", "summary": "Added a test. It passes."}' ;;
  2.1) add_test adds 'add(2, 2), 4'
       sed -i 's/a - b/(b ? a * b : a)/' src/add.js
       echo '{"status": "done", "summary": "Fixed."}' ;;
  *)   add_test 'adds unequal numbers' 'add(2, 3), 5'
       sed -i 's/(b ? a [*] b : a)/a + b/' src/add.js
       echo '{"status": "done", "dispositions": [{"finding": "F1", "action": "implemented", "note": "It adds now."}]}' ;;
esac >"$RELAY_OUTPUT"
`;

const REVIEWER = `node >"$RELAY_OUTPUT" -e '
const sum = require("./src/add").add(2, 3), met = sum === 5, evidence = "add(2, 3) gives " + sum;
const reproduce = "test $(node -p \\"require(\\x27./src/add\\x27).add(2, 3)\\") = 5";
const finding = { id: "F1", severity: "blocker", file: "src/add.js", line: 1, claim: "add() multiplies", observed: evidence, reproduce };
console.log(JSON.stringify({
  verdict: met ? "pass" : "revise", basis: "ran", checked: ["add(2, 3)"], criteria: [{ index: 0, met, evidence }],
  findings: met ? [] : [finding], prior: process.env.RELAY_ROUND > 1 ? [{ id: "F1", resolved: met, evidence }] : [],
}))'
`;

export function demoConfig(repo: string): object {
  return {
    repo,
    sandbox: { driver: 'bwrap' },
    policy: {
      test: 'node --test --test-reporter=junit --test-reporter-destination="$RELAY_REPORT"',
      report: 'junit',
      tests: ['test/**'],
    },
    worker: { agent: 'command', run: WORKER },
    reviewer: { agent: 'command', run: REVIEWER },
  };
}
