const TICK_MS = 250;
/** A longer gap between two ticks means that the machine slept, or that the process was stopped. */
const LONGEST_GAP_MS = 2000;

let total = 0;
let lastTick: number | undefined;

/** Milliseconds for which this process has been running. Limits use it, so that time asleep is never held against work. */
export function awakeMs(): number {
  const now = performance.now();
  if (lastTick === undefined) setInterval(awakeMs, TICK_MS).unref();
  else total += Math.min(now - lastTick, LONGEST_GAP_MS);
  lastTick = now;
  return total;
}
