import { findHome, type Home } from '../../config/home.js';
import { daemonStatus, daemonView } from '../../daemon/heartbeat.js';
import type { Need } from '../../model/need.js';
import { needsOf } from '../../needs/needs.js';
import { openStore, type Store } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { print, printJsonText } from '../output.js';
import { catchUp } from './current.js';

interface StatusOptions extends CommonOptions {
  all?: boolean;
  watch?: boolean;
}

const CLEAR_SCREEN = '\u001b[H\u001b[2J';

export async function status(options: StatusOptions): Promise<void> {
  const home = findHome(options.home);
  const store = openStore(home.database);
  for (let shown = ''; ; await new Promise((resolve) => setTimeout(resolve, 500))) {
    await catchUp(home, store);
    const needs = needsOf(home, store, daemonView(home, store));
    const version = options.watch
      ? JSON.stringify([store.head().seq, daemonStatus(home, store), needs, store.unpromoted(), process.stdout.columns])
      : 'once';
    if (version !== shown) await show(home, store, needs, options);
    if (!options.watch) return;
    shown = version;
  }
}

async function show(home: Home, store: Store, needs: Need[], { json, all, watch }: StatusOptions): Promise<void> {
  const daemon = daemonStatus(home, store);
  if (json) {
    printJsonText(
      `{"daemon":${JSON.stringify(daemon)},"needs":${JSON.stringify(needs.map(({ notice: _notice, ...need }) => need))},"specs":${store.statusJson()}}`,
    );
    return;
  }
  const { statusLines } = await import('./status-table.js');
  if (watch && process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
  for (const line of statusLines(store, daemon, needs, all === true)) print(...line);
}
