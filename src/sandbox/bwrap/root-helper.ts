import { chown } from 'node:fs/promises';
import { execa } from 'execa';
import { EnvironmentError } from '../../model/errors.js';
import { ownCopyOr } from './apparmor.js';

/**
 * The UID and GID inside. For a root owner the host sees the same number, from a range that Debian leaves unassigned.
 * For an ordinary owner it stands for one of their subordinate IDs.
 */
export const SANDBOX_ID = 61000;

export const OWNER_IS_ROOT = process.geteuid?.() === 0;

/** What runs with privilege comes from the system's folders, never from the daemon's PATH. */
export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Acts on a sandbox's files, which are not the owner's: as root, or as root of a user namespace that maps both. */
export class RootHelper {
  /** Looked up each time, so that a daemon which has paused for want of the copy goes on once it is there. */
  get unshare(): string {
    return ownCopyOr('unshare');
  }

  /** The words that run a command as that root, in a mount namespace of its own. */
  get prefix(): string[] {
    return [this.unshare, ...(OWNER_IS_ROOT ? [] : ['--user', '--map-auto', '--map-root-user']), '--mount', '--'];
  }

  async run(command: string[], options: { cwd?: string; tolerant?: boolean } = {}): Promise<string> {
    const [file, ...args] = [...this.prefix, ...command];
    const result = await execa(file as string, args, {
      cwd: options.cwd ?? '/',
      env: { PATH: SYSTEM_PATH, LC_ALL: 'C' },
      extendEnv: false,
      stdin: 'ignore',
      stderr: options.tolerant ? 'ignore' : 'pipe',
      reject: false,
      // A Ctrl-C at the terminal is for Relay, which drains.
      detached: true,
    });
    if (result.failed && !options.tolerant) {
      const cause = result.stderr?.slice(0, 500) || result.shortMessage;
      throw new EnvironmentError(`\`${command[0]}\` failed on a sandbox's files: ${cause}`, {
        fix: 'Run `relay doctor`.',
      });
    }
    return result.stdout ?? '';
  }

  async giveToSandbox(paths: string[]): Promise<void> {
    if (OWNER_IS_ROOT) await Promise.all(paths.map((path) => chown(path, SANDBOX_ID, SANDBOX_ID)));
    else await this.run(['chown', `${SANDBOX_ID}:${SANDBOX_ID}`, '--', ...paths]);
  }

  /** Makes a folder that a sandbox wrote readable to the owner. Neither program follows the links that it meets. */
  async takeBack(folder: string): Promise<void> {
    if (!OWNER_IS_ROOT) await this.run(['sh', '-c', 'chown -RhP 0:0 "$1" && chmod -R u+rX "$1"', 'sh', folder]);
  }

  /** Bytes on disk. Files may come and go meanwhile. */
  async sizeOf(folder: string): Promise<number> {
    return Number.parseInt(await this.run(['du', '-sxB1', '--', folder], { tolerant: true }), 10) || 0;
  }
}
