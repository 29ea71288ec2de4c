import { once } from 'node:events';
import { allHomes } from '../../config/all-homes.js';
import { findHome } from '../../config/home.js';
import { serveAll, serveDashboard } from '../../web/server.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJsonText } from '../output.js';
import { onSignals } from '../signals.js';
import { catchUp } from '../work/current.js';

export async function ui(options: CommonOptions & { port: number; all?: boolean }): Promise<void> {
  // With no home at all, this says so before an address is printed.
  if (options.all) await allHomes(options.home, note);
  const { url, close } = await (options.all
    ? serveAll(options.home, options.port, catchUp)
    : serveDashboard(findHome(options.home), options.port, catchUp));
  const { first: stop } = onSignals();
  if (options.json) printJsonText(JSON.stringify({ url }));
  else print(url);
  note('Open that address in a browser. Ctrl-C stops the dashboard.');
  await once(stop, 'abort');
  close();
}
