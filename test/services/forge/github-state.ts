import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../support/temp.js';
import { REQUIRED_CHECK } from './site.js';

export const MAINTAINER = 'keeper';
export const STRANGER = 'passer-by';
const PAGES = `https://github.example.com/${MAINTAINER}/shop`;

/** Classic protection. Beside these, it requires REQUIRED_CHECK. */
export interface Classic {
  approvals?: number;
  linear?: boolean;
  signed?: boolean;
  queue?: boolean;
  enforceAdmins?: boolean;
}

/** GitHub's times are whole seconds. */
export const now = () => new Date().toISOString().replace(/\.\d+/, '');

/** What the fake GitHub knows of its one repository. Commits are real, in a bare repository. */
export class GithubState {
  readonly root = tempDir();
  readonly dir = join(this.root, MAINTAINER, 'shop.git');
  readonly guarded = new Map<string, Classic>();
  /** By branch. Relay's account may bypass them all. */
  readonly rulesets = new Map<string, { type: string; parameters?: object }[]>();
  readonly settings = { allow_merge_commit: true, allow_squash_merge: true, allow_rebase_merge: true };
  /** Of Relay's token. A fine-grained one has no Checks API, and `lacks` further permissions. */
  readonly token = { admin: false, fineGrained: false, lacks: [] as string[] };
  /** A private repository on the free plan has no protection. */
  isFree = false;
  readonly pulls = [];
  /** Newest first. */
  readonly statuses = [];
  /** Each is in a suite of its own, and is a job of Actions too. */
  readonly runs = [];
  readonly reviews = [];
  readonly lineComments = [];
  readonly issues = new Map();
  readonly comments = [];
  /** The status of each answer to the merge call. */
  readonly mergeCalls: number[] = [];
  #numbers = 0;
  #ids = 100;

  constructor() {
    execFileSync('git', ['init', '-q', '--bare', '-b', 'main', this.dir]);
    // Relay may not push to a protected branch. The maintainer's pushes come with no GUARDED.
    const hook =
      '#!/bin/sh\ncase "$GUARDED" in *" $1 "*) echo "Protected branch update failed for $1."; exit 1;; esac\n';
    writeFileSync(`${this.dir}/hooks/update`, hook, { mode: 0o755 });
  }

  /** Issues and pull requests are numbered together. */
  nextNumber(): number {
    return ++this.#numbers;
  }

  nextId(): number {
    return ++this.#ids;
  }

  git(...args: string[]): string {
    const identity = ['-c', 'user.name=Forge', '-c', 'user.email=forge@example.com'];
    return execFileSync('git', ['-C', this.dir, ...identity, ...args], { encoding: 'utf8' }).trim();
  }

  tip(branch: string): string {
    return this.git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  pull(number: number) {
    return this.pulls.find((one) => one.number === number);
  }

  /** An open pull request follows its branch. */
  headOf(pull): string {
    if (pull.state === 'open') pull.sha = this.tip(pull.head);
    return pull.sha;
  }

  json(pull) {
    const { number, title, body, state, head, base, merged } = pull;
    return {
      ...{ number, title, body, state, html_url: `${PAGES}/pull/${number}` },
      head: { ref: head, sha: this.headOf(pull) },
      base: { ref: base },
      merged_at: merged ? '2026-01-01T00:00:00Z' : null,
      // Until it is merged, GitHub gives a trial merge.
      merge_commit_sha: merged ?? 'f'.repeat(40),
    };
  }

  issueJson({ number, title, body, state, author, labels, updated_at }) {
    return {
      number,
      title,
      body,
      state,
      labels,
      updated_at,
      user: { login: author },
      html_url: `${PAGES}/issues/${number}`,
    };
  }

  addComment(number: number, login: string, body: string) {
    const comment = { id: this.nextId(), user: { login }, body, created_at: now(), updated_at: now() };
    this.comments.push({ number, comment });
    Object.assign(this.issues.get(number) ?? {}, { updated_at: now() });
    return comment;
  }

  classicOn(branch: string): Classic | undefined {
    return this.isFree ? undefined : this.guarded.get(branch);
  }

  isExempt(rule: Classic): boolean {
    return this.token.admin && !rule.enforceAdmins;
  }

  /** Whether the rules block it for someone who cannot bypass them. */
  isBlocked(pull, rules = this.rulesets.get(pull.base) ?? []): boolean {
    const [head, classic] = [this.headOf(pull), this.classicOn(pull.base)];
    const newest = this.runs.findLast((run) => run.head_sha === head && run.name === REQUIRED_CHECK);
    const approvals = this.reviews.filter(
      ({ number, review }) => number === pull.number && review.state === 'APPROVED',
    );
    const wanted = Math.max(
      classic?.approvals ?? 0,
      ...rules.map((rule) => rule.parameters?.required_approving_review_count ?? 0),
    );
    const signed = classic?.signed || rules.some(({ type }) => type === 'required_signatures');
    return (
      (classic !== undefined && !['success', 'skipped'].includes(newest?.conclusion)) ||
      approvals.length < wanted ||
      (signed && !this.git('cat-file', 'commit', head).includes('\ngpgsig '))
    );
  }

  /** Why the merge call fails, in GitHub's words. */
  refusal(pull, method: string): string | undefined {
    const classic = this.classicOn(pull.base);
    if (pull.state !== 'open') return 'Pull Request is not mergeable';
    if (!this.settings[method === 'merge' ? 'allow_merge_commit' : `allow_${method}_merge`])
      return `${method} merges are not allowed on this repository.`;
    if (!classic || this.isExempt(classic)) return undefined;
    if (classic.queue) return 'Changes must be made through the merge queue';
    if (classic.linear && method === 'merge') return 'This branch must not contain merge commits.';
    return this.isBlocked(pull, []) ? 'Required status checks or reviews are missing.' : undefined;
  }

  /** The tests rebase only single commits. A conflict throws. */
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
    Object.assign(pull, { state: 'closed', merged, method });
  }
}
