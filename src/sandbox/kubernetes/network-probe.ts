import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { EnvironmentError } from '../../model/errors.js';
import { shellQuote } from '../../model/text.js';
import { nodeCommand } from '../container/runtime.js';
import type { Runner } from '../sandbox.js';

export interface Prober {
  runner: Runner;
  address: string;
}

/** Listens, proves it by a call to its own address, calls the peer when told to, and listens on until it is ended. */
const SCRIPT = `const [own, peer] = process.argv.slice(1);
const call = (host) => new Promise((resolve) => {
  const socket = net.connect({ host, port: 7000, timeout: 2000 });
  socket.on('connect', () => resolve('open')).on('timeout', () => resolve('shut')).on('error', () => resolve('shut'));
});
net.createServer((socket) => socket.on('error', () => {})).listen(7000, async () => console.log(await call(own)));
process.stdin.once('data', async () => console.log(await call(peer)));`;

function startProbe({ runner, address }: Prober, peer: Prober, signal: AbortSignal): Probe {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const command = `exec ${nodeCommand('-e', SCRIPT, address, peer.address).map(shellQuote).join(' ')}`;
  const ended = runner.run({ command, stdin, stdout, signal });
  const failed = ended.then(({ exitCode }) => {
    throw new EnvironmentError(`The network probe ended early, with status ${exitCode}.`);
  });
  const isOpen = async (): Promise<boolean> =>
    `${await Promise.race([once(stdout, 'data'), failed])}`.trim() !== 'shut';
  const callPeer = (): Promise<boolean> => {
    stdin.write('\n');
    return isOpen();
  };
  return { listening: isOpen(), callPeer, ended };
}

interface Probe {
  listening: Promise<boolean>;
  callPeer(): Promise<boolean>;
  ended: Promise<unknown>;
}

/**
 * A cluster accepts a NetworkPolicy whether or not anything enforces it. The witness is a pod that the policy does not
 * select, so each direction is tried by itself.
 */
export async function requireIsolation(sandbox: Prober, witness: Prober, namespace: string): Promise<void> {
  const over = new AbortController();
  const probes = [startProbe(sandbox, witness, over.signal), startProbe(witness, sandbox, over.signal)];
  try {
    if ((await Promise.all(probes.map(({ listening }) => listening))).includes(false)) {
      throw new EnvironmentError('The network probe cannot reach its own listener, so it can show nothing.');
    }
    const [out, into] = await Promise.all(probes.map((probe) => probe.callPeer()));
    if (!out && !into) return;
    const leak = [out && 'reached another pod', into && 'was reached from another pod'].filter(Boolean).join(' and ');
    throw new EnvironmentError(`The cluster does not enforce the deny-all NetworkPolicy: a sandbox ${leak}.`, {
      fix: `Apply sandbox/kubernetes/network-policy.yaml in the namespace ${namespace}, on a cluster whose network plugin enforces policies.`,
    });
  } finally {
    over.abort();
    await Promise.allSettled(probes.map(({ ended }) => ended));
  }
}
