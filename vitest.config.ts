import { defineConfig } from 'vitest/config';
import { FileTimes } from './test/support/file-times.js';
import { LongFilesFirst } from './test/support/long-files-first.js';
import { FULL } from './test/support/sample.js';

// Tests start real processes and sandboxes. These limits catch hangs; they measure nothing.
const MINUTE = 60_000;
const setupFiles = ['test/support/explain-hangs.ts', 'test/support/count-cpu.ts'];

export default defineConfig({
  test: {
    // One more than two cores, since tests also wait: for a deadline, a backoff, a pod or a forge.
    maxWorkers: 3,
    reporters: ['default', new FileTimes()],
    sequence: { sequencer: LongFilesFirst },
    projects: [
      {
        test: {
          name: 'core',
          include: ['test/**/*.test.ts'],
          exclude: ['test/services/**'],
          setupFiles,
          testTimeout: 5 * MINUTE,
          hookTimeout: 5 * MINUTE,
        },
      },
      {
        test: {
          name: 'services',
          include: ['test/services/**/*.test.ts'],
          // Relay's own repository repeats the trials of vitest and of a real project, at five times their cost.
          exclude: FULL ? [] : ['test/services/real/self.test.ts'],
          sequence: { groupOrder: 1 },
          setupFiles,
          testTimeout: 15 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
    ],
  },
});
