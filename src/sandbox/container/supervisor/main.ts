// The one long-lived process in a container. It runs Relay's commands one after another, which saves an exec for each.
import { mkdirSync } from 'node:fs';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import { Link } from './link.js';
import { endAllProcesses } from './processes.js';
import type { Settings } from './protocol.js';
import { Run } from './run.js';
import { diskUsage } from './usage.js';

const settings: Settings = JSON.parse(process.argv[2] ?? '');

// Agents end their servers with `pkill node`. SIGUSR1 would open Node's debugger to the command.
process.title = 'relay';
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2']) {
  process.on(signal, () => undefined);
}

process.umask(0o022);
for (const folder of [settings.inside.repo, settings.inside.home]) mkdirSync(folder, { recursive: true });

const transport = settings.socket
  ? connect(settings.socket)
  : Duplex.from({ readable: process.stdin, writable: process.stdout });
const link = new Link(transport, 'supervisor');
let current: Run | undefined;

link.on('channel', (channel, purpose) => {
  if (purpose.kind === 'run') {
    current = new Run(link, settings, purpose.order);
    current.perform(channel).then(
      (result) => link.tell({ kind: 'ended', result }),
      (error: Error) => link.tell({ kind: 'failed', reason: error.message }),
    );
  } else {
    void diskUsage([settings.written]).then((bytes) => channel.resume().end(String(bytes)));
  }
});
link.on('message', () => current?.stop('aborted'));
// Nothing goes on running once Relay has gone.
link.on('close', () => endAllProcesses().finally(() => process.exit()));
link.tell({ kind: 'ready' });
