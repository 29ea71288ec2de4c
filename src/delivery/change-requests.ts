import type { ChangeRequest } from './forge.js';
import type { ForgeApi, PullComment } from './forge-api.js';
import { hasStatus } from './transport.js';

const REVISE = /^\s*\/relay\s+revise\b[\s:]*/i;

/**
 * What people with write access ask of a pull request: by a review that still stands, or by a `/relay revise` comment,
 * since an author cannot request changes on their own. Anyone may comment, and their words would reach a worker.
 */
export async function changeRequests(api: ForgeApi, number: number): Promise<ChangeRequest[]> {
  const { reviews, lineComments } = await api.reviews(number);
  const requests: ChangeRequest[] = [];

  const verdicts = reviews.filter(({ verdict }) => verdict).sort((a, b) => a.id - b.id);
  for (const [author, { id, verdict, body, official }] of new Map(verdicts.map((one) => [one.author, one]))) {
    if (!author || verdict !== 'changes' || !(official ?? (await api.canWrite(author)))) continue;
    const own = lineComments.filter(({ review }) => review === id);
    requests.push({ id, author, stands: true, text: requestText(body, own) });
  }

  // A Gitea token without the `issue` scope may not read these. `relay doctor` says so.
  const general = await api.issues.comments(number).catch((error: unknown) => {
    if (hasStatus(error, 403)) return [];
    throw error;
  });
  const keyed = <T extends { id: number }>(kind: string, all: T[]): (T & { key: string })[] =>
    all.map((one) => ({ ...one, key: `${kind}-${one.id}` }));
  const said: (PullComment & { key: string })[] = [
    ...keyed('line', lineComments),
    ...keyed(
      'review',
      reviews.filter(({ verdict }) => verdict !== 'changes'),
    ),
    ...keyed('comment', general),
  ];
  const commands = await byWriters(
    api,
    said.filter(({ body }) => REVISE.test(body)),
  );
  if (commands.length === 0) return requests;

  const lines = await byWriters(api, lineComments);
  let since = 0;
  for (const { key, author, body, path, createdAt } of commands.sort((a, b) => a.createdAt - b.createdAt)) {
    const unsent = lines.filter((line) => line.createdAt > since);
    requests.push({ id: key, author: author as string, stands: false, text: requestText(path ? '' : body, unsent) });
    since = createdAt;
  }
  return requests;
}

async function byWriters<T extends PullComment>(api: ForgeApi, comments: T[]): Promise<T[]> {
  const writers = new Set<string | undefined>();
  for (const author of new Set(comments.map((one) => one.author)))
    if (author && (await api.canWrite(author))) writers.add(author);
  return comments.filter(({ author }) => writers.has(author));
}

function requestText(body: string, comments: PullComment[]): string {
  const inline = comments.map((one) => `${one.path}${one.line ? `:${one.line}` : ''}: ${one.body.replace(REVISE, '')}`);
  return [body.replace(REVISE, ''), ...inline].filter(Boolean).join('\n\n');
}
