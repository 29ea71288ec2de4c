import { findHome, type Home } from '../../config/home.js';
import { daemonStatus, daemonView } from '../../daemon/heartbeat.js';
import { needsOf } from '../../needs/needs.js';
import { openStore, type Store } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { print, printJsonText, type Span } from '../output.js';
import { catchUp } from './current.js';
import { type Report, statusFields } from './status-report.js';

interface StatusOptions extends CommonOptions {
  all?: boolean;
  watch?: boolean;
  since?: string;
}

const CLEAR_SCREEN = '\u001b[H\u001b[2J';

export async function status(options: StatusOptions): Promise<void> {
  const { json, all, watch } = options;
  const from = options.since === undefined ? undefined : (await import('./status-summary.js')).timeAgo(options.since);
  const home = all ? undefined : findHome(options.home);
  const store = home && openStore(home.database);
  for (let shown = ''; ; await new Promise((resolve) => setTimeout(resolve, 500))) {
    const report = await (home && store
      ? reportOne(home, store, from)
      : (await import('./status-all.js')).reportAll(options.home, from));
    const version = watch ? JSON.stringify([report.version(), process.stdout.columns]) : 'once';
    if (version !== shown && json) printJsonText(report.json());
    else if (version !== shown) {
      const lines = await report.lines();
      if (watch && process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
      for (const line of lines) print(...line);
    }
    if (!watch) return;
    shown = version;
  }
}

async function reportOne(home: Home, store: Store, from: Date | undefined): Promise<Report> {
  await catchUp(home, store);
  const needs = needsOf(home, store, daemonView(home, store));
  return {
    version: () => [store.head().seq, daemonStatus(home, store), needs, store.unpromoted(), store.leases.held()],
    json: () => `{${statusFields(home, store, needs, from)}}`,
    async lines(): Promise<Span[][]> {
      const { needLines, specLines } = await import('./status-table.js');
      if (!from) return [...needLines(needs, false), ...specLines(store, daemonStatus(home, store), false)];
      const { summaryLines } = await import('./status-summary.js');
      return [
        ...summaryLines(store, from),
        [],
        ...(needs.length > 0 ? needLines(needs, false) : [['Nothing needs you.']]),
      ];
    },
  };
}
