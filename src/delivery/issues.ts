export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author?: string;
  open: boolean;
  /** Both forges count a pull request as an issue too. */
  isPull: boolean;
  labels: string[];
  /** Of any activity, such as a comment or a label. */
  updatedAt: number;
}

export interface Comment {
  id: number;
  /** Absent for a deleted account. */
  author?: string;
  body: string;
  createdAt: number;
  updatedAt: number;
}

/** One act of applying a label. */
export interface Labelling {
  id: number;
  by?: string;
  at: number;
}

export interface IssueApi {
  /** Open ones. It may give others too. */
  list(label: string): Promise<Issue[]>;
  get(number: number): Promise<Issue>;
  /** Oldest first. */
  comments(number: number): Promise<Comment[]>;
  lastLabelling(number: number, label: string): Promise<Labelling | undefined>;
  /** Whether the title or the text that `issue` holds may be newer than `time`. */
  mayBeEditedSince(issue: Issue, time: number): Promise<boolean>;
  /** Gives the new comment's id. */
  comment(number: number, body: string): Promise<number>;
  editComment(id: number, body: string): Promise<void>;
}

/** What GitHub and Gitea both say of an issue. */
export interface IssueJson {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  state: string;
  user: { login: string } | null;
  labels: (string | { name?: string })[] | null;
  pull_request?: object | null;
  updated_at: string;
}

export interface CommentJson {
  id: number;
  user: { login: string } | null;
  body?: string;
  created_at: string;
  updated_at: string;
}

export function issueFrom(json: IssueJson): Issue {
  return {
    number: json.number,
    url: json.html_url,
    title: json.title,
    body: json.body ?? '',
    author: json.user?.login,
    open: json.state === 'open',
    isPull: Boolean(json.pull_request),
    labels: (json.labels ?? []).map((label) => (typeof label === 'string' ? label : (label.name ?? ''))),
    updatedAt: Date.parse(json.updated_at),
  };
}

export function commentFrom({ id, user, body = '', created_at, updated_at }: CommentJson): Comment {
  return { id, author: user?.login, body, createdAt: Date.parse(created_at), updatedAt: Date.parse(updated_at) };
}

export function isLabel(name: string | undefined, label: string): boolean {
  return name?.toLowerCase() === label.toLowerCase();
}

export function isLabelled({ open, isPull, labels }: Issue, label: string): boolean {
  return open && !isPull && labels.some((name) => isLabel(name, label));
}

/** Oldest first. Gitea answers with every issue where it does not know the label, so each is checked here. */
export async function labelledIssues(api: IssueApi, label: string): Promise<Issue[]> {
  return (await api.list(label)).filter((issue) => isLabelled(issue, label)).sort((a, b) => a.number - b.number);
}
