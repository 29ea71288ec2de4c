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
  /** A review that only comments, on the first line of a file. */
  commentOnLine(number: number, path: string, text: string, by: Person): Promise<void>;
  issues: SiteIssues;
}

export type Person = 'maintainer' | 'stranger';

/** By default a stranger, who may only read, opens and comments. The maintainer labels. */
export interface SiteIssues {
  open(title: string, body: string, by?: Person): Promise<number>;
  edit(number: number, body: string): Promise<void>;
  label(number: number, name: string): Promise<void>;
  unlabel(number: number, name: string): Promise<void>;
  /** Also on a pull request. */
  comment(number: number, body: string, by?: Person): Promise<void>;
  comments(number: number): Promise<string[]>;
}
