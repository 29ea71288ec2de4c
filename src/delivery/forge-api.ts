import type { ForgeConfig } from '../model/config.js';
import type { Remark } from '../model/diagnosis.js';
import type { Check, CheckOutput, Merge, Proposal, Pull } from './forge.js';
import type { Comment, IssueApi } from './issues.js';
import type { Transport } from './transport.js';

export type HostedConfig = Exclude<ForgeConfig, { kind: 'none' }>;

export interface Connection {
  config: Pick<HostedConfig, 'kind' | 'url' | 'repo'>;
  /** With none, only what is public can be read. */
  token: string | undefined;
  transport: Transport;
  signal?: AbortSignal;
}

export type ListedPull = Pull & { body: string };

export interface Requirement {
  name: string;
  matches(check: Check): boolean;
}

/** How a branch is guarded. A setting that the token may not read is undefined. */
export interface Protection<Method = string> {
  protected: boolean;
  /** Commits arrive only by pull request. */
  onlyByPull?: boolean;
  /** A pull request that is behind the branch cannot be merged. */
  upToDate?: boolean;
  forcePush?: boolean;
  /** Those that are allowed, the best first. */
  methods: Method[];
  approvals?: number;
  signed?: boolean;
  queue?: boolean;
  /** The forge would let this token past the rules. */
  exempt?: boolean;
}

/** A comment on a pull request. One on a line of it has a `path`, and belongs to a review. */
export interface PullComment extends Omit<Comment, 'updatedAt'> {
  path?: string;
  line?: number | null;
  review?: number | null;
}

export interface Review extends PullComment {
  /** `content`: it approves, or was dismissed. Absent where it only comments. */
  verdict?: 'changes' | 'content';
  /** Whether its author is a maintainer, where the forge says so itself. */
  official?: boolean;
}

/** Those that are submitted. */
export interface Reviews {
  reviews: Review[];
  lineComments: PullComment[];
}

/** All that differs between GitHub and Gitea. An answer that is not a success throws a ForgeError. */
export interface ForgeApi {
  issues: IssueApi;
  pulls(proposal: Proposal, state: 'open' | 'closed'): Promise<ListedPull[]>;
  pull(number: number): Promise<ListedPull>;
  create(proposal: Proposal): Promise<Pull>;
  update(number: number, proposal: Proposal): Promise<Pull>;
  close(number: number, body: string): Promise<void>;
  setStatus(commit: string, status: { context: string; description: string }): Promise<void>;
  requirements(branch: string): Promise<Requirement[]>;
  /** The latest of each. */
  checks(commit: string): Promise<Check[]>;
  outputOf(check: Check): Promise<CheckOutput | undefined>;
  reviews(number: number): Promise<Reviews>;
  canWrite(login: string): Promise<boolean>;
  merge(merge: Merge): Promise<void>;
  protection(branch: string): Promise<Protection>;
  /** What the token cannot read, as tried on a commit. */
  tokenLimits(commit: string): Promise<Remark[]>;
}

/** What GitHub and Gitea both say of a pull request. */
export interface PullJson {
  number: number;
  html_url: string;
  state: string;
  body: string | null;
  merged_at: string | null;
  merged_by?: { login: string } | null;
  merge_commit_sha?: string | null;
  head: { ref: string; sha: string };
  base: { ref: string };
}

export function pullFrom(json: PullJson): ListedPull {
  const merged = Boolean(json.merged_at);
  return {
    number: json.number,
    url: json.html_url,
    head: json.head.ref,
    target: json.base.ref,
    state: merged ? 'merged' : json.state === 'open' ? 'open' : 'closed',
    commit: json.head.sha,
    // Until it is merged, GitHub puts a trial merge here.
    mergeCommit: (merged && json.merge_commit_sha) || undefined,
    mergedBy: json.merged_by?.login,
    body: json.body ?? '',
  };
}

/** Why Relay can merge no pull request into a branch, if that is so. */
export function mergeObstacle(branch: string, rules: Protection): { message: string; fix: string } | undefined {
  if (rules.queue) {
    return {
      message: `${branch} has a merge queue, which would land another commit than the one that Relay graded.`,
      fix: `Queue its pull requests yourself, and Relay records each merge. Or turn the queue off for ${branch}.`,
    };
  }
  return rules.methods.length > 0
    ? undefined
    : { message: `The rules of ${branch} leave no way to merge.`, fix: 'Allow squashing or merge commits.' };
}
