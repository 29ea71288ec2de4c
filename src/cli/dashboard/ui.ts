import { once } from 'node:events';
import { findHome } from '../../config/home.js';
import { serveDashboard } from '../../web/server.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJsonText } from '../output.js';
import { onSignals } from '../signals.js';
import { catchUp } from '../work/current.js';

export async function ui(options: CommonOptions & { port: number }): Promise<void> {
  const home = findHome(options.home);
  const { url, close } = await serveDashboard(home, options.port, (store) => catchUp(home, store));
  const { first: stop } = onSignals();
  if (options.json) printJsonText(JSON.stringify({ url }));
  else print(url);
  note('Open that address in a browser. Ctrl-C stops the dashboard.');
  await once(stop, 'abort');
  close();
}
