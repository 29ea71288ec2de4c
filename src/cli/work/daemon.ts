import { findHome } from '../../config/home.js';
import { runDaemon } from '../../daemon/start.js';
import type { CommonOptions } from '../command.js';
import { makeLogger } from '../logger.js';
import { onSignals } from '../signals.js';

export async function daemon(options: CommonOptions & { untilIdle?: boolean }): Promise<void> {
  const log = makeLogger();
  const { first: drain, second: stop } = onSignals();
  drain.addEventListener('abort', () => log.info('draining: running attempts may finish; a second signal stops them'));
  await runDaemon(findHome(options.home), log, { untilIdle: options.untilIdle === true, drain, stop });
}
