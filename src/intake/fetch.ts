import type { Connection } from '../delivery/forge-api.js';
import { isGithubCloud } from '../delivery/github/client.js';
import { connectApi, openApi } from '../delivery/hosted.js';
import { type Issue, type IssueApi, labelledIssues } from '../delivery/issues.js';
import { hasStatus, Transport } from '../delivery/transport.js';
import type { ForgeConfig } from '../model/config.js';
import { InputError } from '../model/errors.js';
import { oneLine, slugOf } from '../model/text.js';
import { issueSource, issueSubject, type Source } from './source.js';

type Site = Connection['config'];

const ADDRESS = /^(.*)\/([\w.-]+\/[\w.-]+)\/(?:issues|pulls?)\/(\d{1,9})(?:\/[a-z]*)?$/;

/** An issue with its comments, by its number on the home's forge or by its address on any. */
export async function fetchIssue(forge: ForgeConfig, typed: string): Promise<Source> {
  const { site, number } = locate(forge, typed.trim());
  const isOwn = forge.kind !== 'none' && issueSubject(site, '') === issueSubject(forge, '');
  const { issues } = await (isOwn
    ? openApi(forge)
    : connectApi({ config: site, token: tokenFor(forge, site), transport: new Transport() }));
  const issue = await issues.get(number).catch((error: unknown) => {
    if (!hasStatus(error, 401, 403, 404, 410)) throw error;
    throw new InputError(`Issue ${number} of ${site.repo} cannot be read at ${site.url}: ${error.detail}`, {
      fix: `Relay asked it as ${site.kind}. For a private repository or GitHub Enterprise Server, set \`forge\` in relay.yaml, with a token that may read issues.`,
    });
  });
  if (issue.isPull) throw new InputError(`${issue.url} is a pull request, and not an issue.`);
  const source = await withComments(issues, site, issue);
  return isOwn ? source : { ...source, id: `${slugOf(site.repo.split('/')[1] ?? '', 'other')}-${source.id}` };
}

export async function fetchLabelled(forge: ForgeConfig, label: string): Promise<Source[]> {
  if (forge.kind === 'none') throw noForge('Set `forge` in relay.yaml.');
  const { issues } = await openApi(forge);
  const sources: Source[] = [];
  for (const issue of await labelledIssues(issues, label)) sources.push(await withComments(issues, forge, issue));
  return sources;
}

async function withComments(issues: IssueApi, site: Site, issue: Issue): Promise<Source> {
  return issueSource(issueSubject(site, issue.number), issue, await issues.comments(issue.number));
}

function locate(forge: ForgeConfig, typed: string): { site: Site; number: number } {
  const [, bare] = /^#?(\d{1,9})$/.exec(typed) ?? [];
  if (bare) {
    if (forge.kind === 'none') throw noForge("Give the issue's whole address, or set `forge` in relay.yaml.");
    return { site: forge, number: Number(bare) };
  }
  const address = /^https?:\/\//i.test(typed) && URL.canParse(typed) ? new URL(typed) : undefined;
  const [, below, repo, number] = ADDRESS.exec(address?.pathname ?? '') ?? [];
  if (!address || !repo) throw new InputError(`--issue takes a number or an issue's address, not ${oneLine(typed)}.`);
  const url = address.origin.replace('//www.github.com', '//github.com') + below;
  // Gitea is the only other forge whose issues have such an address. A failure says what was assumed.
  const kind = forge.kind !== 'none' && isSameSite(forge, url) ? forge.kind : isGithubCloud(url) ? 'github' : 'gitea';
  return { site: { kind, url, repo }, number: Number(number) };
}

/** A token goes only to the site that it is for. */
function tokenFor(forge: ForgeConfig, { url }: Site): string | undefined {
  const hasNoForge = forge.kind === 'none';
  const variable = hasNoForge
    ? url === 'https://github.com' && 'GITHUB_TOKEN'
    : isSameSite(forge, url) && forge.tokenEnv;
  return (variable && process.env[variable]?.trim()) || undefined;
}

function isSameSite(site: Site, url: string): boolean {
  return site.url.toLowerCase() === url.toLowerCase();
}

function noForge(fix: string): InputError {
  return new InputError('relay.yaml names no forge to ask.', { fix });
}
