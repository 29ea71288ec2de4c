// A rare hang may never be seen again, so a test that times out says what its processes were doing.
import { beforeEach } from 'vitest';
import { hangReport } from './hang-report.js';

beforeEach(({ signal, onTestFailed }) => {
  let report: Promise<string> | undefined;
  // The processes are listed before any `afterEach` ends them.
  signal.addEventListener('abort', () => {
    report = hangReport();
  });
  onTestFailed(async ({ task }) => {
    if (report) task.result.errors[0].message += `\n${await report}`;
  });
});
