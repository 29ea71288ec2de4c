import { findHome, type Home } from '../../config/home.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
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
    const version = JSON.stringify([store.head().seq, daemonStatus(home, store), process.stdout.columns]);
    if (version !== shown) await show(home, store, options);
    if (!options.watch) return;
    shown = version;
  }
}

async function show(home: Home, store: Store, { json, all, watch }: StatusOptions): Promise<void> {
  const daemon = daemonStatus(home, store);
  if (json) {
    printJsonText(`{"daemon":${JSON.stringify(daemon)},"specs":${store.statusJson()}}`);
    return;
  }
  const { statusLines } = await import('./status-table.js');
  if (watch && process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
  for (const line of statusLines(store, daemon, all === true)) print(...line);
}
