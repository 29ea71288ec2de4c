import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach } from 'vitest';
import { openStore } from '../../src/store/store.js';
import { hangReport } from './hang-report.js';
import type { Owner } from './owner.js';

/** Catches a hang before the test's own limit does. It measures nothing. */
const WAIT_LIMIT_MS = 3 * 60_000;

const running = [];

afterEach(async () => {
  for (const daemon of running) daemon.kill('SIGKILL');
  await Promise.all(running.splice(0));
});

/** Polls until `look` gives something. At the deadline it fails with `awaited`, which by default is `look`'s source. */
export async function until<T>(
  look: () => T | Promise<T>,
  awaited = String(look),
  limitMs = WAIT_LIMIT_MS,
): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + limitMs; ; await sleep(50)) {
    const seen = await look();
    if (seen) return seen;
    if (performance.now() > deadline)
      throw new Error(`Waited ${limitMs / 1000} s in vain for: ${awaited}\n${await hangReport()}`);
  }
}

/** A daemon that is killed when the test ends. It is wrapped, since awaiting a process waits for its end. */
export function startDaemon(owner: Owner) {
  const process = owner.try('daemon');
  running.push(process);
  return { process };
}

export function inStore<T>(owner: Owner, read: (store: ReturnType<typeof openStore>) => T): T {
  const store = openStore(join(owner.home, 'relay.db'));
  try {
    return read(store);
  } finally {
    store.close();
  }
}

export function journalOf(owner: Owner, id = 'fix-add') {
  return inStore(owner, (store) => store.entries({ subject: `spec:${id}` }));
}

export function untilState(owner: Owner, state: string, id = 'fix-add') {
  return until(
    () => inStore(owner, (store) => store.spec(id)?.state === state && store.spec(id)),
    `${id} to be ${state}`,
  );
}

/** Waits until a file of the evidence holds the text, which proves that whatever prints it is running. */
export function untilLogged(owner: Owner, path: string, text: string) {
  return until(() => {
    try {
      return owner.evidence(path).includes(text);
    } catch {
      return false;
    }
  }, `${path} to hold ${text}`);
}

export function processesWith(marker: string): number[] {
  return readdirSync('/proc')
    .filter((name) => {
      try {
        return /^\d+$/.test(name) && readFileSync(`/proc/${name}/cmdline`, 'utf8').includes(marker);
      } catch {
        return false;
      }
    })
    .map(Number);
}

/** The daily cap resets at midnight UTC, so a test of it that would run across that starts afterwards. */
export async function clearOfMidnight(): Promise<void> {
  const left = new Date().setUTCHours(24, 0, 0, 0) - Date.now();
  if (left < WAIT_LIMIT_MS) await sleep(left + 1000);
}
