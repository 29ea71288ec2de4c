import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../support/temp.js';
import { REQUIRED_CHECK } from './site.js';

export const MAINTAINER = 'keeper';

/** What the fake GitHub knows of its one repository. Commits are real, in a bare repository. */
export class GithubState {
  readonly root = tempDir();
  readonly dir = join(this.root, MAINTAINER, 'shop.git');
  readonly guarded = new Set<string>();
  readonly pulls = [];
  /** Newest first. */
  readonly statuses = [];
  readonly runs = [];
  readonly reviews = [];

  constructor() {
    execFileSync('git', ['init', '-q', '--bare', '-b', 'main', this.dir]);
    // Relay may not push to a protected branch. The maintainer's pushes come with no GUARDED.
    const hook =
      '#!/bin/sh\ncase "$GUARDED" in *" $1 "*) echo "Protected branch update failed for $1."; exit 1;; esac\n';
    writeFileSync(`${this.dir}/hooks/update`, hook, { mode: 0o755 });
  }

  git(...args: string[]): string {
    const identity = ['-c', 'user.name=Forge', '-c', 'user.email=forge@example.com'];
    return execFileSync('git', ['-C', this.dir, ...identity, ...args], { encoding: 'utf8' }).trim();
  }

  tip(branch: string): string {
    return this.git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  /** An open pull request follows its branch. */
  headOf(pull): string {
    if (pull.state === 'open') pull.sha = this.tip(pull.head);
    return pull.sha;
  }

  json(pull) {
    const { number, title, body, state, head, base, merged } = pull;
    return {
      ...{ number, title, body, state, html_url: `https://github.example.com/${MAINTAINER}/shop/pull/${number}` },
      head: { ref: head, sha: this.headOf(pull) },
      base: { ref: base },
      merged_at: merged ? '2026-01-01T00:00:00Z' : null,
      // Until it is merged, GitHub gives a trial merge.
      merge_commit_sha: merged ?? 'f'.repeat(40),
    };
  }

  isGreen(commit: string): boolean {
    return this.runs.some(
      (run) => run.head_sha === commit && run.name === REQUIRED_CHECK && run.conclusion === 'success',
    );
  }

  /** The tests rebase only single commits. */
  merge(pull, method: string, title = pull.title): void {
    const [head, base] = [this.headOf(pull), this.tip(pull.base)];
    const parents = method === 'merge' ? ['-p', base, '-p', head] : ['-p', base];
    const message = method === 'rebase' ? this.git('log', '-1', '--format=%B', head) : title;
    const merged = this.git(
      'commit-tree',
      this.git('merge-tree', '--write-tree', base, head),
      ...parents,
      '-m',
      message,
    );
    this.git('update-ref', `refs/heads/${pull.base}`, merged, base);
    Object.assign(pull, { state: 'closed', merged });
  }
}
