import { Octokit } from '@octokit/rest';
import type { Connection } from '../forge-api.js';
import { type Call, ForgeError, hasStatus } from '../transport.js';

export interface Client {
  octokit: Octokit;
  at: { owner: string; repo: string };
  /** `at`, for a list. */
  paged: { owner: string; repo: string; per_page: number };
  /** Reads `fields` of the repository through GraphQL, for what the REST API does not tell. */
  query<T>(parameters: string, fields: string, variables: object): Promise<T>;
  /** The end of the file that a path of the repository redirects to. */
  download(path: string): Promise<string>;
}

/** github.com and data-residency sites have an `api.` host. Enterprise Server has a path. */
export function isGithubCloud(webUrl: string): boolean {
  const { host } = new URL(webUrl);
  return host === 'github.com' || host.endsWith('.ghe.com');
}

export function connect({ config, token, transport, signal }: Connection): Client {
  const cloud = isGithubCloud(config.url) && config.url.replace('//', '//api.');
  const [baseUrl, graphqlUrl] = [cloud || `${config.url}/api/v3`, `${cloud || `${config.url}/api`}/graphql`];
  const quiet = (): void => {};
  const octokit = new Octokit({
    auth: token,
    baseUrl,
    userAgent: 'relay',
    request: { fetch: (url: string, call: Call) => transport.send(url, call, signal) },
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
  // Octokit wraps whatever the transport throws.
  octokit.hook.error('request', (error) => {
    throw error.cause ?? error;
  });
  const [owner = '', repo = ''] = config.repo.split('/');
  const headers = { authorization: `token ${token}`, 'user-agent': 'relay', 'content-type': 'application/json' };
  return {
    octokit,
    at: { owner, repo },
    paged: { owner, repo, per_page: 100 },
    async query<T>(parameters: string, fields: string, variables: object): Promise<T> {
      const query = `query($owner: String!, $repo: String!, ${parameters}) { repository(owner: $owner, name: $repo) { ${fields} } }`;
      const body = JSON.stringify({ query, variables: { owner, repo, ...variables } });
      const reply = await transport.send(graphqlUrl, { method: 'POST', headers, body }, signal);
      const { data, errors } = (await reply.json()) as { data?: { repository: T }; errors?: GraphqlError[] };
      // A field that the token may not read is null, beside its error.
      const error = errors?.find(({ type }) => type !== 'FORBIDDEN') ?? (data?.repository ? undefined : errors?.[0]);
      if (error || !data) throw new ForgeError(reply.status, error?.message ?? 'It gave no data.', 'a GraphQL query');
      return data.repository;
    },
    download: (path) => transport.tail(`${baseUrl}/repos/${config.repo}${path}`, headers, signal),
  };
}

interface GraphqlError {
  type?: string;
  message: string;
}

/** For what a plan, a version of Enterprise Server or a token may lack. */
export function unlessDenied(error: unknown): undefined {
  if (hasStatus(error, 403, 404)) return undefined;
  throw error;
}
