import type { Config } from '../model/config.js';
import type { Diagnosis, Remark } from '../model/diagnosis.js';
import { RelayError } from '../model/errors.js';
import { listed } from '../model/text.js';
import { isOwn } from './ci.js';
import type { ForgeApi, HostedConfig } from './forge-api.js';

const CI_SECRETS: Remark = {
  level: 'warning',
  message:
    'CI runs the code on relay/* branches before any person has read it, so CI secrets are exposed to that code.',
  fix: 'Keep secrets out of the jobs that run on those branches and their pull requests.',
};

/** Whether the forge can be reached, and what its branch protection lacks. It changes nothing there. */
export async function diagnoseForge(config: Pick<Config, 'forge' | 'main' | 'integration'>): Promise<Diagnosis[]> {
  const { forge, main, integration } = config;
  const findings: Remark[] =
    forge.kind === 'none'
      ? [{ level: 'ok', message: "No forge: work is merged on local branches, and Relay's own tests stand in for CI." }]
      : [...(await examine(forge, main, integration).catch(unreachable)), CI_SECRETS];
  return findings.map((finding) => ({ topic: 'forge', ...finding }));
}

async function examine(forge: HostedConfig, main: string, integration: string): Promise<Remark[]> {
  const api = await (await import('./hosted.js')).openApi(forge);
  const { canPush, keepsHistory } = await api.repository();
  const findings: Remark[] = [
    canPush
      ? { level: 'ok', message: `The token in ${forge.tokenEnv} can push to ${forge.repo}.` }
      : {
          level: 'problem',
          message: `The token in ${forge.tokenEnv} cannot push to ${forge.repo}.`,
          fix: 'Give its account write access.',
        },
  ];
  if (!keepsHistory) {
    findings.push({
      level: 'warning',
      message: `${forge.repo} allows only squashing or rebasing, so Relay cannot bring ${main} into ${integration}.`,
      fix: "Allow merge commits in the repository's settings.",
    });
  }
  return [...findings, ...(await guards(api, main, 'problem')), ...(await guards(api, integration, 'warning'))];
}

async function guards(api: ForgeApi, branch: string, ifMissing: Remark['level']): Promise<Remark[]> {
  const { hasStatus } = await import('./transport.js');
  const protection = await api.protection(branch).catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
  });
  if (!protection) {
    return [
      { level: ifMissing, message: `The forge has no branch ${branch}.`, fix: 'Create it there and protect it.' },
    ];
  }
  const checks = (await api.requirements(branch)).filter((check) => !isOwn(check)).map(({ name }) => name);
  const gaps: [boolean, string, string][] = [
    [!protection.protected, 'is not protected', 'Add a branch protection rule for it.'],
    [checks.length === 0, 'requires no CI check, so Relay will merge nothing into it', 'Require your CI.'],
    [protection.onlyByPull === false, 'accepts direct pushes', 'Require a pull request.'],
    [protection.forcePush === true, 'accepts force pushes', 'Block them.'],
    [protection.upToDate === false, 'accepts pull requests that are behind it', 'Require them to be up to date.'],
    [
      protection.protected && protection.upToDate === undefined,
      'has rules that this token may not read',
      'Check that it requires pull requests that are up to date, and blocks force pushes.',
    ],
  ];
  const found = gaps.filter(([applies]) => applies);
  if (found.length === 0) return [{ level: 'ok', message: `${branch} is protected, and requires ${listed(checks)}.` }];
  return found.map(([, gap, fix]) => ({ level: 'warning', message: `${branch} ${gap}.`, fix }));
}

function unreachable(error: unknown): Remark[] {
  if (!(error instanceof RelayError)) throw error;
  const fix = 'status' in error ? 'Check forge.url, forge.repo and the token in relay.yaml.' : error.fix;
  return [{ level: 'problem', message: error.message, fix }];
}
