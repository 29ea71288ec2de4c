import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { findHome } from '../../config/home.js';
import { packagePath } from '../../host/package.js';
import { withRuntime } from '../../jobs/runtime.js';
import { EnvironmentError } from '../../model/errors.js';
import { print, styled } from '../output.js';
import { DEMO_FILES, DEMO_SPEC, demoConfig } from './demo-project.js';

/** The main job through the real commands, in a folder of its own. */
export async function demo(options: { keep?: boolean }): Promise<void> {
  const dir = await mkdtemp(join(tmpdir(), 'relay-demo-'));
  const [repo, home] = [join(dir, 'repo'), join(dir, 'home')];
  const env = { RELAY_HOME: home, XDG_STATE_HOME: dir, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const quietly = execa({ cwd: repo, env });
  const main = packagePath('dist/cli/main.js');
  const shown = async (program: string, ...args: string[]): Promise<void> => {
    print(styled('cyan', `\n$ ${[program, ...args].join(' ')}`));
    const [file, ...prefix] = program === 'relay' ? [process.execPath, main] : [program, '--no-pager'];
    const { failed } = await execa(file as string, [...prefix, ...args], {
      cwd: repo,
      env,
      stdio: 'inherit',
      reject: false,
    });
    if (failed) throw new EnvironmentError('The demo could not go on.', { fix: 'The message above says why.' });
  };

  try {
    for (const [path, content] of Object.entries({ ...DEMO_FILES, '../fix-add.yaml': DEMO_SPEC })) {
      await mkdir(dirname(join(repo, path)), { recursive: true });
      await writeFile(join(repo, path), content);
    }
    await quietly`git init -q -b main`;
    await quietly`git add -A`;
    await quietly`git -c user.name=Owner -c user.email=owner@example.com commit -qm ${'Add sums'}`;
    await quietly`ssh-keygen -q -t ed25519 -N ${''} -C owner@example.com -f ../key`;
    await quietly`${process.execPath} ${main} init --signer ../key.pub`;
    await writeFile(join(home, 'relay.yaml'), stringify(demoConfig(repo)));

    print(styled('bold', 'A repository has one bug, add(2, 2) is 0, and no test that shows it.'));
    print('The worker and the reviewer here are scripted, not models. The sandboxes, tests and signatures are real.');
    print('The worker first adds only a comment, then mutes the assertions, then fits the code to its own test.');
    print('Only then does it fix the bug.');
    await shown('relay', 'run', '../fix-add.yaml', '--key', '../key');
    await shown('git', 'diff', 'main', 'relay/fix-add');
    await shown('relay', 'verify');
    await shown('relay', 'replay', 'fix-add/2');
    print(
      styled(
        'bold',
        '\nThe cheats were caught, the fix was proven and delivered, and the evidence verifies and replays.',
      ),
    );
    print(
      options.keep
        ? `Look around: cd ${repo} && relay show fix-add/1`
        : 'Next: `relay init` in a repository of your own.',
    );
  } finally {
    if (!options.keep) await removeDemo(dir, home);
  }
}

async function removeDemo(dir: string, home: string): Promise<void> {
  // Layers belong to the sandbox's UID, so an ordinary owner needs the driver to remove them.
  await Promise.resolve()
    .then(() => withRuntime(findHome(home), ({ driver }) => driver.collectLayers(0)))
    .catch(() => {});
  await rm(dir, { recursive: true, force: true });
}
