import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchDir } from './scratch.js';

/** Relay's worker and the peer's agent alike. The peer keeps only what is committed. */
export const WORKER = `echo "$RELAY_SPEC" >"src/0/0/$RELAY_SPEC.txt" && git add "src/0/0/$RELAY_SPEC.txt" && git commit -qm Work`;

const TEST = `test -s src/0/0/0.txt && echo '<testsuite><testcase name="is there"/></testsuite>' >"$RELAY_REPORT"\n`;

export function git(dir, args, input) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
  return execFileSync('git', ['-C', dir, ...args], { input, env, encoding: 'utf8', maxBuffer: 2 ** 28 }).trim();
}

/** One commit, as `git fast-import` reads it. */
export function importedCommit(ref, files, parent) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const entries = files.map(([path, content]) => `M 100644 inline ${path}\n${data(content)}`);
  const head = `commit ${ref}\ncommitter Owner <owner@example.com> 1700000000 +0000\n${data('Files')}`;
  return `${head}${parent ? `from ${parent}\n` : ''}${entries.join('')}\n`;
}

/** A checked-out repository of `count` files of about 1 KB, 50 to a folder. */
export function makeProject(count, scope) {
  const dir = join(scratchDir(scope), 'repo');
  const sources = Array.from({ length: count - 3 }, (_, n) => [
    `src/${Math.floor(n / 2500)}/${Math.floor(n / 50) % 50}/${n}.txt`,
    `This is a line of file ${n}.\n`.repeat(36),
  ]);
  const files = [['.gitignore', 'deps/\n.sandcastle/\n'], ['deps.lock', '1\n'], ['test/run.sh', TEST], ...sources];
  git('/', ['init', '-q', '-b', 'main', dir]);
  git(dir, ['config', 'user.name', 'Owner']);
  git(dir, ['config', 'user.email', 'owner@example.com']);
  git(dir, ['fast-import', '--quiet'], importedCommit('refs/heads/main', files));
  git(dir, ['reset', '-q', '--hard']);
  return dir;
}
