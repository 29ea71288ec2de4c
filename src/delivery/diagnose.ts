import type { Repository } from '../git/repository.js';
import type { Config } from '../model/config.js';
import type { Diagnosis, Remark } from '../model/diagnosis.js';
import { RelayError } from '../model/errors.js';
import { counted, listed, shellQuote } from '../model/text.js';
import { branchOf } from './branch.js';
import { isOwn } from './ci.js';
import { type ForgeApi, type HostedConfig, mergeObstacle } from './forge-api.js';
import { openApi, requiredChecks, tokenOf } from './hosted.js';
import { Remote } from './remote.js';
import { hasStatus } from './transport.js';
import { type Branches, whyNeverRuns } from './workflows.js';

const CI_SECRETS: Remark = {
  level: 'warning',
  message:
    'CI runs the code on relay/* branches before any person has read it, so CI secrets are exposed to that code.',
  fix: 'Keep secrets out of the jobs that run on those branches and their pull requests.',
};

interface Visit {
  config: Config;
  forge: HostedConfig;
  api: ForgeApi;
  repository: Repository;
}

/** Whether the forge can be reached, and what its token and its rules lack. It changes nothing there. */
export async function diagnoseForge(config: Config, repository: Repository): Promise<Diagnosis[]> {
  const { forge } = config;
  const findings: Remark[] =
    forge.kind === 'none'
      ? [{ level: 'ok', message: "No forge: work is merged on local branches, and Relay's own tests stand in for CI." }]
      : [...(await examine(config, forge, repository).catch(unreachable)), CI_SECRETS];
  return findings.map((finding) => ({ topic: 'forge', ...finding }));
}

async function examine(config: Config, forge: HostedConfig, repository: Repository): Promise<Remark[]> {
  const { main, integration } = config;
  const visit = { config, forge, repository, api: await openApi(forge) };
  const remote = new Remote(repository, forge, tokenOf(forge));
  const [mainTip, integrationTip] = await remote.peek(main, integration);
  const missing = (branch: string, level: Remark['level']): Remark[] => [
    {
      level,
      message: `The forge has no branch ${branch}.`,
      fix: `Push it, then protect it: git push origin ${shellQuote(`${main}:${branch}`)}`,
    },
  ];
  if (!mainTip) return missing(main, 'problem');
  for (const tip of [mainTip, integrationTip]) if (tip) await remote.fetch(tip);
  const token = `The token in ${forge.tokenEnv}`;
  return [
    (await remote.mayPush(mainTip))
      ? { level: 'ok', message: `${token} can push to ${forge.repo}.` }
      : {
          level: 'problem',
          message: `${token} cannot push to ${forge.repo}.`,
          fix: "Give its account write access, and the token the right to write the repository's contents.",
        },
    ...(await visit.api.tokenLimits(mainTip)),
    ...(await intake(visit)),
    ...(await guards(visit, { head: integration, target: main }, mainTip)),
    ...(integrationTip
      ? await guards(visit, { head: branchOf('any'), target: integration }, integrationTip)
      : missing(integration, 'warning')),
  ];
}

async function intake({ api, forge }: Visit): Promise<Remark[]> {
  if (!forge.intake) return [];
  const { label, risk, scope } = forge.intake;
  try {
    await api.issues.list(label);
  } catch (error) {
    if (!hasStatus(error, 403, 404, 410)) throw error;
    const fix = 'Turn issues on for the repository, and let the token read and write them.';
    return [{ level: 'problem', message: `forge.intake cannot read the issues of ${forge.repo}.`, fix }];
  }
  return [{ level: 'ok', message: `Issues labelled ${label} are drafted at ${risk} risk, within ${listed(scope)}.` }];
}

async function guards({ api, forge, config, repository }: Visit, branches: Branches, tip: string): Promise<Remark[]> {
  const branch = branches.target;
  const rules = await api.protection(branch);
  const checks = (await requiredChecks(api, forge, branch)).filter((one) => !isOwn(one)).map(({ name }) => name);
  const unstarted = await Promise.all(checks.map((check) => whyNeverRuns(repository, tip, check, branches)));
  const obstacle = mergeObstacle(branch, rules);
  const problems = [
    obstacle,
    rules.signed &&
      !config.commits.key && {
        message: `${branch} requires signed commits, and Relay's are not signed.`,
        fix: 'Set `commits.sign: true` in relay.yaml. This command then prints the key to add to your account.',
      },
    ...unstarted.map((message) => message && { message }),
  ].flatMap((found): Remark[] => (found ? [{ level: 'problem', ...found }] : []));

  const gaps: [boolean, string, string][] = [
    [!rules.protected, 'is not protected', 'Add a branch protection rule for it, if your plan has them.'],
    [
      checks.length === 0,
      'requires no CI check, so Relay will merge nothing into it',
      'Require your CI there, or name its checks as `forge.checks` in relay.yaml.',
    ],
    [rules.protected && rules.onlyByPull === false, 'accepts direct pushes', 'Require a pull request.'],
    [rules.protected && rules.forcePush === true, 'accepts force pushes', 'Block them.'],
    [
      rules.protected && rules.upToDate === false,
      'accepts pull requests that are behind it',
      'Require them to be up to date.',
    ],
    [
      rules.protected && rules.upToDate === undefined,
      'has rules that this token may not read',
      'Check that it requires pull requests that are up to date, and blocks force pushes.',
    ],
    [
      rules.exempt === true,
      "exempts administrators from its rules, and this token is an administrator's. Relay keeps to them all the same",
      'Do not allow bypassing the rules, or use the token of an account that only has write access.',
    ],
    [
      rules.methods.join() === 'rebase',
      "allows only rebasing, which may fail on the merge commits that join Relay's two branches",
      'Allow squashing or merge commits too.',
    ],
  ];
  const warnings = gaps.flatMap(([applies, gap, fix]): Remark[] =>
    applies ? [{ level: 'warning', message: `${branch} ${gap}.`, fix }] : [],
  );
  if (problems.length > 0 || checks.length === 0) return [...problems, ...warnings];
  const wanted = [listed(checks), ...(rules.approvals ? [counted(rules.approvals, 'approval')] : [])].join(', and ');
  const standing = warnings.length === 0 ? 'is protected, and requires' : 'requires';
  return [...warnings, { level: 'ok', message: `${branch} ${standing} ${wanted}. Relay uses ${rules.methods[0]}.` }];
}

function unreachable(error: unknown): Remark[] {
  if (!(error instanceof RelayError)) throw error;
  const fix = 'status' in error ? 'Check forge.url, forge.repo and the token in relay.yaml.' : error.fix;
  return [{ level: 'problem', message: error.message, fix }];
}
