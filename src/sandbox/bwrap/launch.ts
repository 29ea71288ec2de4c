import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { type Duplex, Readable, type Writable } from 'node:stream';
import { identityOf } from '../../host/process-identity.js';
import { TailSink } from '../../host/streams.js';
import { InputError } from '../../model/errors.js';
import { INSIDE, type RunRequest } from '../sandbox.js';
import { ownCopyOr } from './apparmor.js';
import { LAUNCH_SCRIPT } from './layers.js';
import { type RootHelper, SANDBOX_ID, SYSTEM_PATH } from './root-helper.js';
import { GATEWAY_SOCKET } from './run-folder.js';
import { INIT_SCRIPT } from './view.js';

const FD = { control: 3, args: 4, info: 5, filter: 6, firstFile: 7 };

const ETC_FILES = {
  passwd: `root:x:0:0::/root:/bin/sh\nrelay:x:${SANDBOX_ID}:${SANDBOX_ID}:Relay:${INSIDE.home}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
  group: `root:x:0:\nrelay:x:${SANDBOX_ID}:\nnogroup:x:65534:\n`,
  hosts: '127.0.0.1 localhost relay\n::1 localhost\n',
  'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
};

const ISOLATION = [
  ...['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--hostname', 'relay', '--new-session', '--die-with-parent', '--proc', '/proc', '--dev', '/dev'],
  ...['--cap-drop', 'ALL', '--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID', '--cap-add', 'CAP_SETPCAP'],
];

const DROP_PRIVILEGE = [
  ...['setpriv', `--reuid=${SANDBOX_ID}`, `--regid=${SANDBOX_ID}`, '--clear-groups'],
  ...['--inh-caps=-all', '--bounding-set=-all', '--no-new-privs'],
];

export interface LaunchPlan {
  rootHelper: RootHelper;
  stateDir: string;
  /** Empty where the workspace is a plain folder. */
  overlayOptions: string;
  cgroupFiles: string[];
  /** bubblewrap's arguments for the file system. */
  mounts: string[];
  syscallFilter: Buffer | undefined;
  /** A ceiling on processes, for where no control group sets one. */
  maxTasks?: number;
}

/** A sandbox's processes, from before its command is sent until they are gone. */
export interface Launched {
  /** The identity of its PID 1; undefined if it never got one. */
  init: Promise<string | undefined>;
  /** bubblewrap's exit status, once all output has been passed on. */
  ended: Promise<number>;
  /** Nothing of the request runs before this. */
  send(): void;
  /** Whether the command was started; if not, `complaint` says why. */
  started(): boolean;
  complaint(): string;
  /** Stops waiting for slow readers and lets the sandbox end. */
  hangUp(): void;
}

export function launch(plan: LaunchPlan, request: RunRequest, env: Record<string, string>): Launched {
  const order = encodeOrder(request, env);
  const files = Object.entries(ETC_FILES);
  const limits = plan.maxTasks ? ['prlimit', `--nproc=${plan.maxTasks}`] : [];
  const [file, ...args] = [
    ...[...plan.rootHelper.prefix, 'sh', LAUNCH_SCRIPT, plan.overlayOptions, ...plan.cgroupFiles, '--'],
    ...[ownCopyOr('bwrap'), '--args', String(FD.args), ...DROP_PRIVILEGE, ...limits, 'perl', INIT_SCRIPT],
  ];
  // The request's variables come later, over the control descriptor: here LD_PRELOAD would act with privilege.
  const child = spawn(file as string, args, {
    cwd: plan.stateDir,
    env: { PATH: SYSTEM_PATH },
    stdio: Array(FD.firstFile + files.length).fill('pipe'),
    detached: true,
  });
  const complaints = new TailSink(2000);
  const ended = new Promise<number>((resolve) => {
    child.on('error', (error) => complaints.write(error.message, () => resolve(1)));
    child.on('close', (code) => resolve(code ?? 137));
  });
  const pipes = (child.stdio ?? []) as unknown as Duplex[];
  for (const pipe of pipes) pipe.on('error', () => pipe.destroy());
  const pipe = (fd: number): Duplex => pipes[fd] as Duplex;

  const bwrapArgs = [
    ...[...ISOLATION, '--info-fd', String(FD.info), '--perms', '1777', '--tmpfs', '/dev/shm'],
    ...(plan.syscallFilter ? ['--seccomp', String(FD.filter)] : []),
    ...['--dir', '/etc'],
    ...files.flatMap(([name], index) => ['--perms', '0644', '--file', String(FD.firstFile + index), `/etc/${name}`]),
    ...[...withOpenParents(plan.mounts), '--remount-ro', '/', '--chdir', '/'],
  ];
  pipe(FD.args)
    .end(`${bwrapArgs.join('\0')}\0`)
    .resume();
  pipe(FD.filter).end(plan.syscallFilter).resume();
  for (const [index, [, text]] of files.entries())
    pipe(FD.firstFile + index)
      .end(text)
      .resume();

  let started = false;
  pipe(FD.control).on('data', () => {
    started = true;
  });
  pipe(2).on('data', (chunk: Buffer) => started || complaints.write(chunk));
  const sinkErrors: Error[] = [];
  pass(pipe(1), request.stdout, sinkErrors);
  pass(pipe(2), request.stderr, sinkErrors);
  child.on('exit', () => pipe(0).destroy());

  return {
    init: readInit(pipe(FD.info)),
    ended: ended.then((code) => (sinkErrors[0] ? Promise.reject(sinkErrors[0]) : code)),
    send(): void {
      pipe(FD.control).write(order);
      const { stdin } = request;
      if (stdin instanceof Readable) stdin.on('error', () => pipe(0).destroy()).pipe(pipe(0));
      else pipe(0).end(stdin);
    },
    started: () => started,
    complaint: () => complaints.text().trim(),
    hangUp(): void {
      for (const fd of [FD.control, 0, 1, 2]) pipe(fd).destroy();
    },
  };
}

/** Left to itself, bubblewrap makes a target's missing parents with mode 0700, which shuts the sandbox's UID out. */
function withOpenParents(mounts: string[]): string[] {
  const made = new Set(['/']);
  return mounts.flatMap((argument, index) => {
    if (!/^--((ro-)?bind(-try)?|symlink)$/.test(argument)) return [argument];
    const parent = dirname(mounts[index + 2] as string);
    if (made.has(parent)) return [argument];
    made.add(parent);
    return ['--dir', parent, argument];
  });
}

/** A sink that fails closes the stream, which ends the sandbox. */
function pass(source: Readable, sink: Writable | undefined, errors: Error[]): void {
  if (!sink) return void source.resume();
  const fail = (error: Error): void => {
    errors.push(error);
    source.destroy();
  };
  sink.on('error', fail);
  source.on('close', () => source.unpipe(sink) && sink.off('error', fail)).pipe(sink, { end: false });
}

function readInit(info: Readable): Promise<string | undefined> {
  return new Promise((resolve) => {
    let text = '';
    info.on('close', () => resolve(undefined));
    info.on('data', (chunk: Buffer) => {
      text += chunk;
      const pid = /"child-pid": *(\d+)\D/.exec(text)?.[1];
      if (pid) resolve(identityOf(Number(pid)));
    });
  });
}

/** In the form that sandbox/bwrap/init.pl describes. */
function encodeOrder(
  { command, cwd, stdin, stdout, stderr, gateway }: RunRequest,
  env: Record<string, string>,
): Buffer {
  const fields = [
    ...[cwd ?? INSIDE.repo, command, Number(stdin !== undefined), Number(stdout === stderr)],
    ...[gateway ? INSIDE.gatewayPort : 0, GATEWAY_SOCKET, ...Object.entries(env).map((entry) => entry.join('='))],
  ].map(String);
  if (fields.some((field) => field.includes('\0')))
    throw new InputError('A command or variable holds a NUL character.');
  const body = `${fields.join('\0')}\0`;
  return Buffer.from(`${Buffer.byteLength(body)}\n${body}`);
}
