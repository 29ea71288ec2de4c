import type { Repository } from '../git/repository.js';
import { EnvironmentError, Refusal } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import { changeRequests } from './change-requests.js';
import { judgeCi } from './ci.js';
import type { Ci, Forge, Proposal, Pull } from './forge.js';
import type { Connection, ForgeApi, HostedConfig, Requirement } from './forge-api.js';
import { rememberPushed } from './history.js';
import { Remote } from './remote.js';
import { hasStatus, Transport } from './transport.js';
import { whyNeverRuns } from './workflows.js';

/** A rate limit outlasts any one piece of work, so what is known of it is kept with the configuration. */
const transports = new WeakMap<HostedConfig, Transport>();

const ADAPTERS: Record<HostedConfig['kind'], () => Promise<(connection: Connection) => ForgeApi>> = {
  github: async () => (await import('./github/api.js')).githubApi,
  gitea: async () => (await import('./gitea/api.js')).giteaApi,
};

export async function connectApi(connection: Connection): Promise<ForgeApi> {
  return (await ADAPTERS[connection.config.kind]())(connection);
}

export async function openApi(config: HostedConfig, signal?: AbortSignal): Promise<ForgeApi> {
  const transport = transports.get(config) ?? new Transport();
  transports.set(config, transport);
  return connectApi({ config, token: tokenOf(config), transport, signal });
}

/** Those of the branch's own rules, and those that relay.yaml names. */
export async function requiredChecks(api: ForgeApi, { checks }: HostedConfig, branch: string): Promise<Requirement[]> {
  const own = await api.requirements(branch);
  const named = checks.filter((name) => !own.some((one) => one.name === name));
  return [...own, ...named.map((name): Requirement => ({ name, matches: (check) => check.name === name }))];
}

export async function hostedForge(config: HostedConfig, repository: Repository, signal?: AbortSignal): Promise<Forge> {
  const api = await openApi(config, signal);
  const remote = new Remote(repository, config, tokenOf(config));
  const updateOpen = async (proposal: Proposal): Promise<Pull | undefined> => {
    const [open] = await api.pulls(proposal, 'open');
    return open && api.update(open.number, proposal);
  };
  return {
    hosted: true,
    async tips(...branches): Promise<(string | undefined)[]> {
      const tips = await remote.peek(...branches);
      for (const tip of tips) if (tip) await remote.fetch(tip);
      return tips;
    },
    async push(branch, commit, ours): Promise<void> {
      await rememberPushed(repository, commit);
      await remote.push(branch, commit, ours);
    },
    branches: (prefix) => remote.list(`${prefix}*`),
    deleteBranch: (branch, from) => remote.delete(branch, from),
    async propose(proposal): Promise<Pull> {
      try {
        return (await updateOpen(proposal)) ?? (await api.create(proposal));
      } catch (error) {
        // Someone opened one in between. Gitea calls that 409, and GitHub 422.
        const duplicate = hasStatus(error, 409, 422) && (await updateOpen(proposal));
        if (duplicate) return duplicate;
        throw error;
      }
    },
    async findEnded(proposal, stamp): Promise<Pull | undefined> {
      const ended = (await api.pulls(proposal, 'closed')).filter(({ body }) => body.includes(stamp));
      return ended.sort((a, b) => b.number - a.number)[0];
    },
    async pull({ number, head }): Promise<Pull> {
      const pull = await api.pull(number);
      // A pull request hears of a push a little later than its branch does.
      return pull.state === 'open' ? { ...pull, head, commit: (await remote.peek(head))[0] } : { ...pull, head };
    },
    async close({ number }, why): Promise<void> {
      const { state, body } = await api.pull(number);
      if (state === 'open') await api.close(number, body.startsWith(why) ? body : `${why}\n\n${body}`);
    },
    markPassed: (commit, context, description) =>
      api.setStatus(commit, { context, description: oneLine(description, 140) }),
    async ci(commit, target, head): Promise<Ci> {
      const ci = judgeCi(target, await requiredChecks(api, config, target), await api.checks(commit), config.maySkip);
      for (const check of ci.unreported ?? []) {
        const reason = head && (await whyNeverRuns(repository, commit, check, { head, target }));
        if (reason) return { ...ci, reason, unconfigured: true };
      }
      return ci;
    },
    outputOf: api.outputOf,
    changeRequests: ({ number }) => changeRequests(api, number),
    async merge(merge): Promise<string> {
      const { number, target } = merge.pull;
      // The forge's merge call can pin the head, but not the target.
      const [tip] = await remote.peek(target);
      if (tip !== merge.from) throw new Refusal(`${target} moved to ${tip} just now.`, { fix: 'Try again.' });
      const failure = await api.merge(merge).catch((error: unknown) => error);
      // Whatever the reply was, or if it was lost, the pull request knows what happened.
      const { mergeCommit } = await api.pull(number);
      if (mergeCommit) {
        await remote.fetch(mergeCommit);
        return mergeCommit;
      }
      if (hasStatus(failure, 403, 405, 409, 422)) throw new Refusal(`The forge would not merge: ${failure.detail}`);
      throw failure ?? new EnvironmentError(`The forge accepted the merge, but pull request ${number} is not merged.`);
    },
  };
}

export function tokenOf({ tokenEnv }: HostedConfig): string {
  const token = process.env[tokenEnv]?.trim();
  if (token) return token;
  throw new EnvironmentError(`${tokenEnv} is not set, and the forge needs a token.`, {
    fix: 'Export it where Relay runs, or name another variable as forge.token_env in relay.yaml.',
  });
}
