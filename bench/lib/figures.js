import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Lets background clean-up and write-back end, so that no run pays for the one before it. */
export async function settle() {
  await sleep(700);
  execFileSync('sync');
}

/** Times `a` and `b` in turn, so that a change in the machine's speed reaches both. Each gives its own milliseconds. */
export async function paired(runs, a, b, between = settle) {
  const pairs = [];
  for (let run = 0; run < runs; run += 1) {
    await between();
    const first = await a();
    await between();
    pairs.push([first, await b()]);
  }
  const ratios = pairs.map(([first, second]) => first / second);
  const [ms, otherMs] = [0, 1].map((side) => Math.round(median(pairs.map((pair) => pair[side]))));
  const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  return { value: median(ratios), detail: `${ms} ms against ${otherMs} ms; pairs ${range}` };
}

/** Prints a figure beside its target. A miss makes the exit status 1. */
export function report(label, { value, detail }, { atMost, atLeast } = {}) {
  const met = atLeast === undefined ? value <= atMost : value >= atLeast;
  const bound = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  const verdict = (atMost ?? atLeast) === undefined ? '' : `${met ? 'met' : 'MISSED'}: ${bound}`;
  if (verdict && !met) process.exitCode ||= 1;
  console.log(`  ${label.padEnd(38)}${value.toFixed(2).padStart(8)}  ${verdict.padEnd(22)}${detail ?? ''}`.trimEnd());
}
