/**
 * The start of a reporter that runs in the sandbox, as CommonJS. `add` notes a result and prints a failure, and `finish`
 * appends a whole document to the report. A run that ends before that leaves none.
 */
export const TAP_WRITER = String.raw`const { appendFileSync } = require('fs');
const report = process.env.RELAY_REPORT;
const results = [];
function add(name, status, detail) {
  const line = (results.length + 1) + ' - ' + String(name).replace(/\s+/g, ' ').replace(/[\\#]/g, '\\$&');
  if (status === 'failed' && detail) console.error(name + '\n' + detail);
  const block = detail ? '\n  ---\n' + detail.replace(/^/gm, '    ') + '\n  ...' : '';
  results.push(status === 'failed' ? 'not ok ' + line + block : 'ok ' + line + (status === 'passed' ? '' : ' # SKIP'));
}
function finish() {
  appendFileSync(report, ['TAP version 14', ...results, '1..' + results.length, ''].join('\n'));
}`;
