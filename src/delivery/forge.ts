/** A pull request as the forge has it now. With no forge, a branch stands in for one. */
export interface Pull extends PullRef {
  url?: string;
  state: 'open' | 'closed' | 'merged';
  /** The commit at its head, where the branch exists. */
  commit?: string;
  /** What the target branch came to hold, however it was merged. */
  mergeCommit?: string;
  mergedBy?: string;
}

export interface PullRef {
  number: number;
  head: string;
  target: string;
}

export interface Proposal {
  head: string;
  target: string;
  title: string;
  body: string;
}

/** One commit status or check run. */
export interface Check {
  name: string;
  state: 'green' | 'skipped' | 'pending' | 'red';
  detail: string;
  /** The GitHub App that reported a check run. */
  app?: number;
  /** The id of a check run, or of its job. */
  run?: number;
}

export interface CheckOutput {
  annotations: string[];
  /** Its end. */
  log: string;
}

export interface Ci {
  /** `absent`: there is no forge, so Relay's own run of the tests stands in. */
  state: 'green' | 'absent' | 'waiting' | 'red';
  /** No wait can make it green, since the branch requires no check, or one that never starts. */
  unconfigured?: true;
  /** Required checks that have reported nothing. */
  unreported?: string[];
  reason: string;
  checks: Check[];
}

/** What a maintainer asks for. */
export interface ChangeRequest {
  /** A number for a review. */
  id: number | string;
  /** A review stands until its author approves. A comment asks for one revision. */
  stands: boolean;
  author: string;
  text: string;
}

export interface Merge {
  pull: PullRef;
  /** Nothing is merged unless the head is exactly this. */
  commit: string;
  /** Where the target was when the gates were checked. */
  from: string | undefined;
  title: string;
}

/** Where branches live and changes land. A gate's "no" is a Refusal, and a forge out of reach an EnvironmentError. */
export interface Forge {
  readonly hosted: boolean;
  /** Each branch's commit, with its history in the mirror. */
  tips(...branches: string[]): Promise<(string | undefined)[]>;
  /** Compare-and-swap, and harmless to repeat. Only the commits in `ours` are replaced. */
  push(branch: string, commit: string, ours: readonly string[]): Promise<void>;
  /** The tips of the branches whose names start so, without their history. */
  branches(prefix: string): Promise<Map<string, string>>;
  /** Compare-and-swap. */
  deleteBranch(branch: string, from: string): Promise<void>;
  /** Opens a pull request, or updates the open one for these branches. */
  propose(proposal: Proposal): Promise<Pull>;
  /** The newest pull request for these branches that is no longer open and has `stamp` in its body. */
  findEnded(proposal: Proposal, stamp: string): Promise<Pull | undefined>;
  pull(ref: PullRef): Promise<Pull>;
  /** Closes it without merging, with `why` at the top of its text. Harmless to repeat. */
  close(pull: PullRef, why: string): Promise<void>;
  /** Sets Relay's own commit status to success. */
  markPassed(commit: string, name: 'relay' | 'relay/promotion', description: string): Promise<void>;
  /** The checks that `target` requires, on this very commit. `head` is the branch of its pull request, if it has one. */
  ci(commit: string, target: string, head?: string): Promise<Ci>;
  /** What a check printed, where the forge tells that. */
  outputOf(check: Check): Promise<CheckOutput | undefined>;
  changeRequests(pull: PullRef): Promise<ChangeRequest[]>;
  /** Gives the commit that the target then holds. */
  merge(merge: Merge): Promise<string>;
}
