import { closeSync, futimesSync, mkdirSync, openSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { visiblePid } from '../host/process-identity.js';
import { oneLine } from '../model/text.js';
import type { DaemonPause, DaemonView } from '../needs/needs.js';
import { pausedByOwner } from '../store/pause.js';
import type { Store } from '../store/store.js';

export const DAEMON_LEASE = 'daemon';
export const BEAT_MS = 1000;
const FILE_BYTES = 8192;

export interface Pulse {
  holder: string;
  pauses?: DaemonPause[];
}

export interface DaemonStatus {
  running: boolean;
  /** Also null for a daemon in another PID namespace, whose number means another process here. */
  pid: number | null;
  paused: string | null;
}

/** A file of fixed size that is rewritten in place, so that it goes on beating, and can say why, on a full disk. */
export class Heartbeat {
  readonly #descriptor: number;
  #written = '';

  constructor(
    home: Home,
    private readonly holder: string,
  ) {
    mkdirSync(home.run, { recursive: true });
    this.#descriptor = openSync(pulsePath(home), 'w');
    this.say([]);
  }

  say(all: DaemonPause[]): void {
    const pauses = all.map(({ code, detail }) => ({ code, detail: oneLine(detail, 600) }));
    const text = JSON.stringify({ holder: this.holder, pauses } satisfies Pulse);
    if (text === this.#written) return;
    const block = Buffer.alloc(FILE_BYTES, ' ');
    block.write(text);
    writeSync(this.#descriptor, block, 0, FILE_BYTES, 0);
    this.#written = text;
  }

  beat(): void {
    futimesSync(this.#descriptor, new Date(), new Date());
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

export function readPulse(home: Home): (Pulse & { beatAt: number }) | undefined {
  try {
    return { ...JSON.parse(readFileSync(pulsePath(home), 'utf8')), beatAt: statSync(pulsePath(home)).mtimeMs };
  } catch {
    // Missing or unreadable: the caller must not take that for death.
    return undefined;
  }
}

export function daemonStatus(home: Home, store: Store): DaemonStatus {
  const holder = store.leases.holder(DAEMON_LEASE);
  const byOwner = pausedByOwner(store) ? 'The owner has paused launching. `relay resume` goes on.' : null;
  const byItself =
    daemonView(home, store)
      ?.pauses.map(({ detail }) => detail)
      .join(' ') || null;
  return { running: holder !== undefined, pid: (holder && visiblePid(holder)) || null, paused: byOwner ?? byItself };
}

export function daemonView(home: Home, store: Store): DaemonView {
  return store.leases.holder(DAEMON_LEASE) ? { pauses: readPulse(home)?.pauses ?? [] } : undefined;
}

function pulsePath(home: Home): string {
  return join(home.run, 'heartbeat');
}
