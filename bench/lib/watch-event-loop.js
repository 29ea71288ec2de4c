// Loaded into the daemon with --import. On SIGUSR2 it writes the event loop's longest delay so far to $HOME/delay.json.

import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const TICK_MS = 5;
const longest = { wallMs: 0, cpuMs: 0 };

/** The thread's own CPU time is what the daemon is to blame for: unlike the wall's, other processes do not add to it. */
const now = () => ({
  wallMs: performance.now(),
  cpuMs: Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8'), 10) / 1e6,
});

let last;
setInterval(() => {
  const [before, after] = [last, now()];
  last = after;
  for (const key in before) longest[key] = Math.max(longest[key], after[key] - before[key]);
}, TICK_MS).unref();

process.on('SIGUSR2', () => {
  const file = join(process.env.HOME, 'delay.json');
  writeFileSync(`${file}.new`, JSON.stringify(longest));
  renameSync(`${file}.new`, file);
  Object.assign(longest, { wallMs: 0, cpuMs: 0 });
});
