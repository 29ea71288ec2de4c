import { type Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { openGateway } from '../gateway/gateway.js';
import type { ModelAccess } from '../gateway/model-route.js';
import { TailSink } from '../host/streams.js';
import { oneLine } from '../model/text.js';
import { INSIDE, type RunResult } from '../sandbox/sandbox.js';
import { StallWatch } from '../sandbox/stall.js';
import type { AgentTask, Observed, RunEnding } from './task.js';

const ANSWER_FILE = 'answer.json';
const MAX_ANSWER_BYTES = 4 * 1024 * 1024;
const STDOUT_TAIL_BYTES = 1024 * 1024;
const STDERR_TAIL_BYTES = 4096;

const OVER_LIMIT: Record<Exclude<RunResult['stopped'], 'aborted' | undefined>, string> = {
  memory: 'used more memory than sandbox.memory allows',
  pids: 'started more processes than sandbox.pids allows',
  disk: 'wrote more than sandbox.disk allows',
  outputs: `left an answer of more than ${MAX_ANSWER_BYTES} bytes`,
};

/** Signals that come from outside a program, unlike SIGSEGV or SIGABRT, by the exit status that they give. */
const KILLED_BY: Record<number, string> = { 129: 'SIGHUP', 137: 'SIGKILL', 143: 'SIGTERM' };

export interface Process {
  command: string;
  env?: Record<string, string>;
  inputs?: Record<string, string | Uint8Array>;
  /** For a dialogue, in place of the prompt on standard input. `receive` gives the transcript's text for its output. */
  channel?: { stdin: Readable; receive(chunk: Buffer): string };
  model?: ModelAccess;
  /** Ends the run early, for a reason that the caller knows. */
  stop?: AbortSignal;
}

/** Runs an agent's process behind a gateway of its own, and ends it if it stalls. */
export async function supervise(task: AgentTask, process: Process): Promise<Observed> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  let stalled = false;
  let usedGateway = false;
  let answer: string | undefined;
  const watch = new StallWatch(task.runner, task.limits.stallMs, () => {
    stalled = true;
    stop();
  });
  const onTraffic = (): void => {
    usedGateway = true;
    watch.sign();
  };
  const [stdout, stderr] = [new TailSink(STDOUT_TAIL_BYTES), new TailSink(STDERR_TAIL_BYTES)];
  let unrecorded: Error | undefined;
  const recorded = (tail: TailSink, channel?: Process['channel']): Writable =>
    new Writable({
      write(chunk: Buffer, _encoding, done) {
        watch.sign();
        tail.write(chunk);
        task.transcript.write(channel?.receive(chunk) ?? chunk, (error) => {
          unrecorded ??= error ?? undefined;
          if (error) stop();
          done();
        });
      },
    });

  const gateway = await openGateway({ allowHosts: task.allowHosts, model: process.model, onTraffic });
  const signals = [task.signal, process.stop];
  for (const signal of signals) signal?.addEventListener('abort', stop);
  if (task.signal.aborted) stop();
  watch.start();
  let result: RunResult;
  try {
    result = await task.runner.run({
      command: gateway.prelude + process.command,
      cwd: task.cwd,
      env: { ...gateway.env, ...task.env, ...process.env, RELAY_OUTPUT: `${INSIDE.output}/${ANSWER_FILE}` },
      stdin: process.channel?.stdin ?? task.prompt,
      inputs: { ...gateway.inputs, ...task.inputs, ...process.inputs },
      stdout: recorded(stdout, process.channel),
      stderr: recorded(stderr),
      outputs: {
        maxBytes: MAX_ANSWER_BYTES,
        async receive(name, content) {
          const received = await text(content);
          if (name === ANSWER_FILE) answer = received;
        },
      },
      gateway: gateway.accept,
      signal: stopping.signal,
    });
  } finally {
    watch.stop();
    for (const signal of signals) signal?.removeEventListener('abort', stop);
    await gateway.close();
  }
  if (unrecorded) throw unrecorded;
  const ending = endingOf(task, result, stalled, stderr.text());
  return { ending, answer, hosts: gateway.hosts(), stdout: stdout.text(), usedGateway };
}

function endingOf(
  { role, limits: { stallMs } }: AgentTask,
  result: RunResult,
  stalled: boolean,
  stderr: string,
): RunEnding {
  const { stopped, exitCode } = result;
  if (stopped === 'aborted' && stalled) {
    const detail = `The ${role} showed no output, gateway traffic or CPU progress for ${stallMs / 1000}s (limits.stall).`;
    return { ending: 'stalled', detail };
  }
  if (stopped === 'aborted') return { ending: 'aborted', detail: `The ${role} was stopped.` };
  if (stopped) return { ending: 'over_limit', detail: `The ${role} ${OVER_LIMIT[stopped]}.` };
  if (exitCode === 0) return { ending: 'finished', detail: `The ${role} finished.` };
  const signal = KILLED_BY[exitCode];
  if (signal) return { ending: 'killed', detail: `The ${role} was ended by ${signal}.` };
  const lastWords = oneLine(stderr.trimEnd().split('\n').slice(-3).join('\n'), 300);
  return {
    ending: 'crashed',
    detail: `The ${role} exited with status ${exitCode}${lastWords ? `: ${lastWords}` : '.'}`,
  };
}
