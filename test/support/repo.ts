import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tempDir, writeFiles } from './temp.js';

export const BROKEN_ADD = 'exports.add = (a, b) => a - b;\n';
export const FIX_ADD = "sed -i 's/a - b/a + b/' src/add.js";
export const WEAKEN_TEST = "sed -i 's/, 4)/, 0)/' test/add.test.js";

/** A project with one bug, and one failing node:test test for it. */
export const ADD_PROJECT = {
  'src/add.js': BROKEN_ADD,
  'test/add.test.js':
    "require('node:test')('adds', () => require('node:assert').equal(require('../src/add').add(2, 2), 4));\n",
};

export class TestRepo {
  constructor(readonly dir: string) {}

  git(...args: string[]): string {
    const identity = ['-c', 'user.name=Owner', '-c', 'user.email=owner@example.com', '-c', 'commit.gpgSign=false'];
    return execFileSync('git', [...identity, ...args], { cwd: this.dir, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  commit(files: Record<string, string | Uint8Array>, message = 'Change'): string {
    writeFiles(this.dir, files);
    this.git('add', '-A');
    this.git('commit', '-qm', message);
    return this.git('rev-parse', 'HEAD');
  }
}

export function makeRepo(files: Record<string, string | Uint8Array> = ADD_PROJECT, initArgs: string[] = []): TestRepo {
  const repo = new TestRepo(join(tempDir(), 'repo'));
  execFileSync('git', ['init', '-q', '-b', 'main', ...initArgs, repo.dir]);
  if (Object.keys(files).length > 0) repo.commit(files, 'Start');
  return repo;
}
