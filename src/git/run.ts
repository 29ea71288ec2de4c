import { Readable } from 'node:stream';
import { execa } from 'execa';
import { IDENTITY } from '../model/config.js';
import { EnvironmentError } from '../model/errors.js';
import { oneLine } from '../model/text.js';

export interface GitOptions {
  input?: string | Uint8Array | Readable;
  env?: Record<string, string>;
  /** Exit statuses that are answers, not failures. Default: 0 alone. */
  accept?: number[];
}

/** These outrank the config of the owner's repository, where git has to run too. */
export const SETTINGS = Object.entries({
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.attributesFile': '/dev/null',
  'core.fsync': 'objects,reference',
  'core.warnAmbiguousRefs': 'false',
});

/** All that git is given: none of the daemon's variables but PATH, and no user's or system's config. */
export function gitEnvironment(): Record<string, string> {
  return {
    PATH: process.env.PATH ?? '/usr/bin:/bin',
    LC_ALL: 'C',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_NO_LAZY_FETCH: '1',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    GIT_AUTHOR_NAME: IDENTITY.name,
    GIT_AUTHOR_EMAIL: IDENTITY.email,
    GIT_COMMITTER_NAME: IDENTITY.name,
    GIT_COMMITTER_EMAIL: IDENTITY.email,
  };
}

/** `place` holds the arguments that say which repository is meant. */
export function gitArguments(place: string[], args: string[]): string[] {
  return [...place, ...SETTINGS.flatMap(([key, value]) => ['-c', `${key}=${value}`]), ...args];
}

export class GitError extends EnvironmentError {
  constructor(
    args: string[],
    /** What git said, on one line. */
    readonly detail: string,
  ) {
    const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
    super(`git ${command ? `${command} ` : ''}failed: ${detail}`, { fix: 'Run `relay doctor`.' });
  }
}

export async function runGit(place: string[], args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { input, env, accept = [0] } = options;
  const result = await execa('git', gitArguments(place, args), {
    ...(input === undefined ? { stdin: 'ignore' as const } : { input }),
    env: { ...gitEnvironment(), ...env },
    extendEnv: false,
    encoding: 'buffer',
    maxBuffer: 2 ** 30,
    stripFinalNewline: false,
    reject: false,
  });
  if (result.exitCode === undefined || result.isMaxBuffer || !accept.includes(result.exitCode)) {
    throw new GitError(args, oneLine(Buffer.from(result.stderr ?? []).toString() || `${result.shortMessage}`, 600));
  }
  return Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.byteLength);
}

/** For output of any size. Git starts at the first read, and the stream fails if git does. */
export function streamGit(place: string[], args: string[], input: string): Readable {
  async function* output(): AsyncGenerator<Uint8Array> {
    const git = execa('git', gitArguments(place, args), {
      input,
      env: gitEnvironment(),
      extendEnv: false,
      buffer: { stdout: false },
      reject: false,
    });
    try {
      yield* git.stdout;
      const { failed, stderr, shortMessage } = await git;
      if (failed) throw new GitError(args, oneLine(stderr || `${shortMessage}`, 600));
    } finally {
      git.kill();
    }
  }
  return Readable.from(output(), { objectMode: false });
}
