export const REQUIRED_CHECK = 'ci / test (push)';

export interface SitePull {
  number: number;
  head: string;
  base: string;
  commit: string;
  title: string;
  body: string;
  state: 'open' | 'closed' | 'merged';
}

/** One repository on a forge, as its maintainer and its CI act on it. */
export interface Site {
  kind: 'gitea' | 'github';
  url: string;
  repo: string;
  /** Relay's. */
  token: string;
  /** Where the maintainer pushes and fetches. */
  remote: string;
  /** Requires REQUIRED_CHECK, and lets only the maintainer push. */
  protect(branch: string): Promise<void>;
  unprotect(branch: string): Promise<void>;
  report(commit: string, state: 'success' | 'pending' | 'failure', name?: string, detail?: string): Promise<void>;
  /** The names of the commit's statuses. */
  statuses(commit: string): Promise<string[]>;
  /** Oldest first. */
  pulls(): Promise<SitePull[]>;
  close(number: number): Promise<void>;
  merge(number: number, method: 'squash' | 'rebase'): Promise<void>;
  review(number: number, approve: boolean, text: string): Promise<void>;
}
