import type { SimpleGit, GitError as SimpleGitError, SimpleGitOptions } from 'simple-git';
import { messageOf } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import { GitError, gitEnvironment, SETTINGS } from './run.js';

/** Where git runs: in a working tree, in a bare repository, or with neither. */
export interface Place {
  workTree?: string;
  gitDir?: string;
}

/**
 * Runs everyday commands through simple-git, with the settings and environment of `runGit`. Use `runGit` itself for
 * untrusted bytes, for a command that prints nothing (simple-git then waits 50 ms), and where the environment holds a
 * token (simple-git logs it under DEBUG).
 */
export async function porcelain<T>({ workTree, gitDir }: Place, use: (git: SimpleGit) => Promise<T>): Promise<T> {
  // Loading it takes about as long as starting Node, and most commands never need it.
  const { simpleGit } = await import('simple-git');
  const env = { ...gitEnvironment(), GIT_TEMPLATE_DIR: '', ...(gitDir && { GIT_DIR: gitDir }) };
  try {
    const git = simpleGit({
      baseDir: workTree ?? '/',
      config: SETTINGS.map((setting) => setting.join('=')),
      strict: true,
      allowConfig: SETTINGS.map(([key]) => key),
      allowEnvironment: Object.keys(env),
      // By default it stops reading 50 ms after git exits, which on a busy machine cuts the output short.
      completion: { onClose: true, onExit: false },
      errors: failUnlessZero,
    });
    return await use(git.env(env));
  } catch (error) {
    throw new GitError((error as SimpleGitError).task?.commands ?? [], oneLine(messageOf(error), 600));
  }
}

/** By default simple-git takes a git that was killed, or that failed in silence, for one that succeeded. */
const failUnlessZero: SimpleGitOptions['errors'] = (error, { exitCode }) =>
  error ?? (exitCode === 0 ? undefined : Buffer.from(`it ended with ${exitCode ? `status ${exitCode}` : 'a signal'}`));

/** Undefined where git is not installed. */
export async function gitVersion(): Promise<{ major: number; minor: number } | undefined> {
  const version = await porcelain({}, (git) => git.version());
  return version.installed ? version : undefined;
}
