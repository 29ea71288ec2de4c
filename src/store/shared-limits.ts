import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { isRegistered, stateDir } from '../config/registry.js';
import { ownIdentity } from '../host/process-identity.js';
import { openStore, type Store } from './store.js';

export interface Totals {
  /** Jobs that the daemons run at once. */
  concurrency: number;
  dailyUsd?: number;
}

const DEFAULTS: Totals = { concurrency: 3 };

let opened: SharedLimits | undefined;

/** The limits that `relay watchdog --all` sets on all registered homes together. Each process enforces them itself. */
export class SharedLimits {
  private constructor(private readonly store: Store) {}

  static open(): SharedLimits {
    mkdirSync(stateDir(), { recursive: true });
    opened ??= new SharedLimits(openStore(SharedLimits.#path()));
    return opened;
  }

  /** Undefined until they have first been set, and for a home that is not registered. */
  static on(home: Home): SharedLimits | undefined {
    return existsSync(SharedLimits.#path()) && isRegistered(home) ? SharedLimits.open() : undefined;
  }

  static #path(): string {
    return join(stateDir(), 'shared.db');
  }

  get totals(): Totals {
    return { ...DEFAULTS, ...JSON.parse(this.store.mark('totals') ?? '{}') };
  }

  /** What is not named stays as it was. */
  change(change: Partial<Totals>): void {
    this.store.transaction(() => this.store.setMark('totals', JSON.stringify({ ...this.totals, ...change })));
    this.store.holders.removeDead();
  }

  /** A place at the end of the one line in which all homes' jobs wait and run. It lasts until `leave`, or this process's death. */
  join(): string {
    return this.store.transaction(() => {
      const place = String(Math.max(0, ...this.#places()) + 1);
      this.store.leases.acquire(place, ownIdentity());
      return place;
    });
  }

  mayRun(place: string): boolean {
    return this.#places().filter((other) => other < Number(place)).length < this.totals.concurrency;
  }

  leave(place: string): void {
    this.store.leases.release(place, ownIdentity());
  }

  /** `usd` is the home's whole spending on that day, so a repeat is harmless. */
  noteSpent(home: Home, day: string, usd: number): void {
    this.store.transaction(() => {
      const byHome = this.#spent(day);
      this.store.setMark(`spent:${day}`, JSON.stringify({ ...byHome, [home.id]: Math.max(usd, byHome[home.id] ?? 0) }));
    });
  }

  spent(day: string): number {
    return Object.values(this.#spent(day)).reduce((sum, usd) => sum + usd, 0);
  }

  #spent(day: string): Record<string, number> {
    return JSON.parse(this.store.mark(`spent:${day}`) ?? '{}');
  }

  #places(): number[] {
    return this.store.leases.held().map(Number);
  }
}
