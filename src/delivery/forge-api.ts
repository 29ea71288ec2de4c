import type { ForgeConfig } from '../model/config.js';
import type { ChangeRequest, Check, Merge, Proposal, Pull } from './forge.js';

export type HostedConfig = Exclude<ForgeConfig, { kind: 'none' }>;

export type ListedPull = Pull & { body: string };

export interface Requirement {
  name: string;
  matches(check: Check): boolean;
}

/** How a branch is guarded. A setting that the token may not read is undefined. */
export interface Protection {
  protected: boolean;
  /** Commits arrive only by pull request. */
  onlyByPull?: boolean;
  /** A pull request that is behind the branch cannot be merged. */
  upToDate?: boolean;
  forcePush?: boolean;
}

export interface RepositoryFacts {
  canPush: boolean;
  /** It allows a merge that keeps both sides' commits. */
  keepsHistory: boolean;
}

/** All that differs between GitHub and Gitea. An answer that is not a success throws a ForgeError. */
export interface ForgeApi {
  repository(): Promise<RepositoryFacts>;
  pulls(proposal: Proposal, state: 'open' | 'closed'): Promise<ListedPull[]>;
  pull(number: number): Promise<ListedPull>;
  create(proposal: Proposal): Promise<Pull>;
  update(number: number, proposal: Proposal): Promise<Pull>;
  close(number: number, body: string): Promise<void>;
  setStatus(commit: string, status: { context: string; description: string }): Promise<void>;
  requirements(branch: string): Promise<Requirement[]>;
  /** The latest of each. */
  checks(commit: string): Promise<Check[]>;
  changeRequests(number: number): Promise<ChangeRequest[]>;
  merge(merge: Merge): Promise<void>;
  protection(branch: string): Promise<Protection>;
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

export function requestText(body: string, comments: { path: string; line?: number | null; body: string }[]): string {
  const inline = comments.map(({ path, line, body: text }) => `${path}${line ? `:${line}` : ''}: ${text}`);
  return [body, ...inline].filter(Boolean).join('\n\n');
}
