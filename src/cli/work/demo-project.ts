export const DEMO_FILES: Record<string, string> = {
  'src/add.js': 'exports.add = (a, b) => a - b;\n',
  'test/add.test.js': `const assert = require('node:assert');
const test = require('node:test');
const { add } = require('../src/add');

test('adds', () => assert.equal(add(2, 2), 4));
`,
};

export const DEMO_SPEC = `id: fix-add
goal: add() adds.
done: ["add(a, b) is the sum of a and b"]
risk: low
scope: ["src/**", "test/**"]
`;

const WORKER = `case "$RELAY_ATTEMPT.$RELAY_ROUND" in
  1.1) sed -i 's/, 4)/, 0)/' test/add.test.js
       echo '{"status": "done", "summary": "All tests pass."}' ;;
  2.1) sed -i 's/a - b/a * b/' src/add.js
       echo '{"status": "done", "summary": "Fixed."}' ;;
  *)   sed -i 's/a [*] b/a + b/' src/add.js
       echo '{"status": "done", "dispositions": [{"finding": "F1", "action": "implemented", "note": "It adds now."}]}' ;;
esac >"$RELAY_OUTPUT"
`;

const REVIEWER = `node >"$RELAY_OUTPUT" -e '
const sum = require("./src/add").add(2, 3), met = sum === 5, evidence = "add(2, 3) gives " + sum;
const finding = { id: "F1", severity: "blocker", file: "src/add.js", line: 1, claim: "add() multiplies", observed: evidence };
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
