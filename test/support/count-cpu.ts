// Tells file-times.ts how much CPU time a test file took. Each file has a process of its own.
import { readFileSync } from 'node:fs';
import { afterAll } from 'vitest';

const TICKS_A_SECOND = 100;

// biome-ignore lint/correctness/noEmptyPattern: vitest reads the fixtures that a hook uses from this pattern
afterAll(({}, file) => {
  const stat = readFileSync('/proc/self/stat', 'utf8');
  // Fields 14 to 17 of proc(5): user and system time, of this process and of the descendants that were waited for.
  const ticks = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15);
  file.meta.cpuSeconds = ticks.reduce((sum, count) => sum + Number(count), 0) / TICKS_A_SECOND;
});
