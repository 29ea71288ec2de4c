import type { Store } from '../store/store.js';
import type { Tally } from '../store/tallies.js';

export type Measure = 'outcomes' | 'spending' | 'phases';

const MEASURES: Measure[] = ['outcomes', 'spending', 'phases'];

/** Running totals for the charts and /metrics. The journal only grows, so each entry is counted once. */
export class Figures {
  readonly #tallies: Record<Measure, Map<string, Tally>> = {
    outcomes: new Map(),
    spending: new Map(),
    phases: new Map(),
  };
  #counted = 0;

  constructor(private readonly store: Store) {}

  byDay(measure: Measure): Tally[] {
    this.#catchUp();
    return [...this.#tallies[measure].values()];
  }

  byName(measure: Measure, since = ''): Tally[] {
    const totals = new Map<string, Tally>();
    for (const tally of this.byDay(measure)) if (tally.day >= since) add(totals, tally.name, tally);
    return [...totals.values()];
  }

  #catchUp(): void {
    const { seq } = this.store.head();
    if (seq === this.#counted) return;
    const fresh = MEASURES.map((measure) => ({ measure, tallies: this.store.tallies[measure](this.#counted, seq) }));
    for (const { measure, tallies } of fresh) {
      for (const tally of tallies) add(this.#tallies[measure], `${tally.day} ${tally.name}`, tally);
    }
    this.#counted = seq;
  }
}

function add(totals: Map<string, Tally>, key: string, tally: Tally): void {
  const { count = 0, sum = 0 } = totals.get(key) ?? {};
  totals.set(key, { ...tally, count: count + tally.count, sum: sum + tally.sum });
}
