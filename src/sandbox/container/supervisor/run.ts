import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { pipeline } from 'node:stream/promises';
import type { RunResult } from '../../sandbox.js';
import type { Channel } from './channel.js';
import { forwardGateway } from './forwarder.js';
import type { Link } from './link.js';
import { sendOutputs } from './outputs.js';
import { endAllProcesses } from './processes.js';
import { KILLED, type RunOrder, type Settings } from './protocol.js';
import { emptyScratch } from './scratch.js';
import { closeDescriptors, makePipes, storeInput } from './stdio.js';
import { Watch } from './watch.js';

/** Out of memory, the kernel is to pick the command before the supervisor. */
const LAUNCH = 'echo 1000 2>/dev/null >/proc/self/oom_score_adj; cd -- "$1" && unset OLDPWD && exec /bin/sh -c "$2"';

/** The image's own variables count, but not those that the engine or the cluster adds. */
function environment({ inside }: Settings, order: RunOrder): NodeJS.ProcessEnv {
  const image = Object.entries(process.env).filter(([name]) => !/^(HOSTNAME$|KUBERNETES_(PORT|SERVICE))/.test(name));
  const env = { ...Object.fromEntries(image), HOME: inside.home, ...order.env };
  return { ...env, PATH: `${inside.programs}:${order.env.PATH ?? process.env.PATH}` };
}

/** One command, from its start until no process is left and all that it wrote has been sent. */
export class Run {
  #stopped: RunResult['stopped'];
  #interrupt: (exitCode: number) => void = () => undefined;
  readonly #interrupted = new Promise<number>((resolve) => {
    this.#interrupt = resolve;
  });

  constructor(
    private readonly link: Link,
    private readonly settings: Settings,
    private readonly order: RunOrder,
  ) {}

  stop(reason: RunResult['stopped']): void {
    this.#stopped ??= reason;
    this.#interrupt(KILLED);
  }

  async perform(input: Channel): Promise<RunResult> {
    const { link, settings, order } = this;
    emptyScratch(settings);
    const watch = new Watch(link, settings, (limit) => this.stop(limit));
    const endForwarding = order.gateway ? await forwardGateway(link, settings.inside.gatewayPort) : undefined;
    try {
      const { exit, sent } = await this.#start(input);
      const exitCode = await Promise.race([exit, this.#interrupted]);
      watch.check();
      let stopped = this.#stopped;
      await endAllProcesses();
      await sent;
      if (order.outputBytes !== undefined && !(await sendOutputs(link, settings.inside.output, order.outputBytes))) {
        stopped ??= 'outputs';
      }
      return { exitCode, stopped };
    } finally {
      watch.end();
      endForwarding?.();
      input.destroy();
    }
  }

  async #start(input: Channel): Promise<{ exit: Promise<number>; sent: Promise<unknown> }> {
    const { link, settings, order } = this;
    const stdin = order.stdin === 'file' ? await storeInput(input) : order.stdin === 'stream' ? 'pipe' : 'ignore';
    const { stdout, stderr } = makePipes();
    const child = spawn('/bin/sh', ['-c', LAUNCH, 'sh', order.cwd, order.command], {
      env: environment(settings, order),
      stdio: [stdin, stdout.writer, (order.merged ? stdout : stderr).writer],
      detached: true,
    });
    closeDescriptors(stdin, stdout.writer, stderr.writer);
    // A command need not read all of its input.
    if (child.stdin) input.pipe(child.stdin).on('error', () => undefined);

    const exit = once(child, 'exit').then(
      ([code, signal]): number => code ?? 128 + constants.signals[signal as NodeJS.Signals],
    );
    const sent = Promise.all([
      pipeline(stdout.reader, link.open({ kind: 'stdout' }).resume()),
      pipeline(stderr.reader, link.open({ kind: 'stderr' }).resume()),
    ]);
    return { exit, sent };
  }
}
