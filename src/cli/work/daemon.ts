import { setFlagsFromString } from 'node:v8';
import { findHome } from '../../config/home.js';
import { registerHome } from '../../config/registry.js';
import type { CommonOptions } from '../command.js';
import { makeLogger } from '../logger.js';
import { print } from '../output.js';
import { onSignals } from '../signals.js';

export async function daemon(options: CommonOptions & { untilIdle?: boolean; ui?: number }): Promise<void> {
  // Left to grow, V8's young generation would take 40 MB. It grows as code loads, so that waits until now.
  setFlagsFromString('--semi-space-growth-factor=1');
  const { runDaemon } = await import('../../daemon/start.js');
  const log = makeLogger();
  const { first: drain, second: stop } = onSignals();
  drain.addEventListener('abort', () => log.info('draining: running attempts may finish; a second signal stops them'));
  const home = findHome(options.home);
  registerHome(home);
  const dashboard =
    options.ui === undefined ? undefined : await (await import('../../web/server.js')).serveDashboard(home, options.ui);
  // The token is for the owner's eyes, not for a log collector.
  if (dashboard && process.stdout.isTTY) print(dashboard.url);
  if (dashboard) log.info({ token_file: dashboard.tokenFile }, `dashboard at ${new URL(dashboard.url).origin}`);
  await runDaemon(home, log, { untilIdle: options.untilIdle === true, drain, stop }).finally(() => dashboard?.close());
}
