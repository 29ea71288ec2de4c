import { tipsIn } from '../git/branches.js';
import type { Repository } from '../git/repository.js';
import { GitError } from '../git/run.js';
import { EnvironmentError, Refusal } from '../model/errors.js';
import { foreignCommit } from './branch.js';
import type { HostedConfig } from './forge-api.js';

/** How this machine reaches the network, and whom it trusts there. */
const PASSED_ON = /^((https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;

/** The forge's copy of the repository, as the mirror's git reaches it. The token is never in an argument or a file. */
export class Remote {
  readonly #url: string;
  readonly #env: Record<string, string>;

  constructor(
    private readonly repository: Repository,
    private readonly config: HostedConfig,
    token: string,
  ) {
    this.#url = `${config.url}/${config.repo}.git`;
    const settings = Object.entries({
      'http.extraHeader': `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`,
      'http.followRedirects': 'false',
      'http.lowSpeedLimit': '1',
      'http.lowSpeedTime': '60',
      'gc.auto': '0',
    });
    this.#env = Object.fromEntries([
      ...Object.entries(process.env).filter(([name]) => PASSED_ON.test(name)),
      ['GIT_CONFIG_COUNT', String(settings.length)],
      ...settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ]);
  }

  /** Where the branches are, without fetching them. */
  async peek(...branches: string[]): Promise<(string | undefined)[]> {
    const tips = await this.list(...branches);
    return branches.map((branch) => tips.get(branch));
  }

  async list(...patterns: string[]): Promise<Map<string, string>> {
    return tipsIn(await this.#git(['ls-remote', '--heads', this.#url, ...patterns.map((one) => `refs/heads/${one}`)]));
  }

  /** A forge's API tells what the account may do, and not the token, so a push is tried. It sends nothing. */
  mayPush(commit: string): Promise<boolean> {
    return this.#git(['push', '--dry-run', this.#url, `${commit}:refs/heads/relay/_doctor`]).then(
      () => true,
      () => false,
    );
  }

  async delete(branch: string, from: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    await this.#git(['push', `--force-with-lease=${ref}:${from}`, this.#url, `:${ref}`]);
  }

  /** The ref is written last, so it shows that all of the commit's history arrived. */
  async fetch(commit: string): Promise<void> {
    const { memo, reader } = this.repository;
    const ref = `refs/forge/${commit}`;
    await memo.answers.get(ref, async () => {
      if (await reader.read(ref)) return commit;
      const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
      await this.#git(['fetch', ...options, this.#url, `${commit}:${ref}`]).catch(async (error: unknown) => {
        // Another Relay process may have won the same ref.
        if (!(await reader.read(ref))) throw error;
      });
      return commit;
    });
  }

  async push(branch: string, commit: string, ours: readonly string[]): Promise<void> {
    const [from] = await this.peek(branch);
    if (from === commit) return;
    if (from && !ours.includes(from)) throw foreignCommit(branch, from);
    const ref = `refs/heads/${branch}`;
    const args = ['push', '--porcelain', `--force-with-lease=${ref}:${from ?? ''}`, this.#url, `${commit}:${ref}`];
    const report = await this.#git(args, [0, 1]);
    const [now] = await this.peek(branch);
    if (now === commit) return;
    if (now && now !== from) throw foreignCommit(branch, now);
    const why = /^!\t\S+\t(.*)$/m.exec(report)?.[1] ?? 'no reason was given';
    if (!why.includes('rejected]')) throw new EnvironmentError(`The push to ${branch} did not arrive: ${why}.`);
    throw new Refusal(`The forge refused the push to ${branch}: ${why}.`, {
      fix: `Let the token in ${this.config.tokenEnv} push there; \`relay doctor\` tells more.`,
    });
  }

  async #git(args: string[], accept?: number[]): Promise<string> {
    try {
      return await this.repository.text(args, { env: this.#env, accept });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const detail = error.detail.includes('could not read Username') ? 'it refused the token' : error.detail;
      throw new EnvironmentError(`Git cannot ${args[0] === 'push' ? 'push to' : 'read'} ${this.#url}: ${detail}.`, {
        fix: `Check forge in relay.yaml and the token in ${this.config.tokenEnv}.`,
      });
    }
  }
}
