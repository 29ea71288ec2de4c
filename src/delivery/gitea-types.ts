import type { PullJson } from './forge-api.js';

// The parts of Gitea's replies that Relay reads.

export interface Repository {
  permissions: { push: boolean };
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
  effective_branch_protection_name: string;
}

export interface Rule {
  enable_push: boolean;
  enable_force_push?: boolean;
  block_on_outdated_branch: boolean;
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
}

export interface Comment {
  path: string;
  position: number;
  body: string;
}
