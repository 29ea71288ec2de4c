import type { PullJson } from '../forge-api.js';
import type { CommentJson } from '../issues.js';

// The parts of Gitea's replies that Relay reads.

export interface Repository {
  owner: { login: string };
  permissions: { admin: boolean };
  allow_fast_forward_only_merge?: boolean;
  allow_merge_commits: boolean;
  allow_squash_merge: boolean;
  allow_rebase: boolean;
}

export interface Pull extends PullJson {
  /** `label` keeps the branch's name once the branch is deleted; `ref` does not. */
  head: PullJson['head'] & { label: string; repo_id: number };
  base: PullJson['base'] & { repo_id: number };
}

export interface Branch {
  protected: boolean;
  enable_status_check: boolean;
  status_check_contexts: string[] | null;
  user_can_push: boolean;
  required_approvals: number;
  effective_branch_protection_name: string;
}

export interface Rule {
  enable_push: boolean;
  enable_force_push?: boolean;
  block_on_outdated_branch: boolean;
  require_signed_commits: boolean;
}

export interface Status {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

export interface Review {
  id: number;
  user: { login: string } | null;
  state: string;
  body: string;
  official: boolean;
  dismissed: boolean;
  submitted_at: string;
  comments_count: number;
}

export interface LineComment extends CommentJson {
  path: string;
  position: number;
}

/** The body of a `label` entry is `1` where the label was applied. */
export interface TimelineEntry extends CommentJson {
  type: string;
  label?: { name: string } | null;
}
