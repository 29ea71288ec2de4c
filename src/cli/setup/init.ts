import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { appendFile, chmod, mkdir, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { VENDORS } from '../../agents/vendors/index.js';
import { detectPolicy } from '../../config/detect.js';
import { type HomePaths, homePaths, openHome } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { isFolder } from '../../config/policy.js';
import { registerHome, stateDir } from '../../config/registry.js';
import { identityProblem } from '../../config/sections.js';
import { USUAL_TEAM_FILE } from '../../config/team-policy.js';
import { readUrl } from '../../config/typed/values.js';
import { linkInOtherWorktree } from '../../config/worktrees.js';
import { createEvidenceKey } from '../../evidence/keys.js';
import { APIS } from '../../gateway/apis/index.js';
import { ownerRegistryHosts } from '../../gateway/registries.js';
import { readIfPresent, writeDurably } from '../../host/files.js';
import { IDENTITY } from '../../model/config.js';
import { sha256 } from '../../model/digest.js';
import { InputError } from '../../model/errors.js';
import { counted } from '../../model/text.js';
import { installSkill } from '../../threads/skill.js';
import type { CommonOptions } from '../command.js';
import { confirm } from '../confirm.js';
import { note, print, printJson } from '../output.js';
import { findProject, type Project } from './project.js';
import { listSigner, readPublicKey } from './signer.js';
import { type ConfigFacts, configTemplate } from './templates.js';

interface InitOptions extends CommonOptions {
  repo?: string;
  signer?: string;
  skill?: boolean;
}

/** Each part is made only if it is absent, so that running it again finishes the job and loses nothing. */
export async function init(options: InitOptions): Promise<void> {
  const here = await findProject(options.repo);
  const named = options.home ?? process.env.RELAY_HOME;
  const project = (!named && (await servedElsewhere(here))) || here;
  const key = options.signer === undefined ? undefined : await readPublicKey(options.signer);
  const link = join(project.repo, project.folder, '.relay');
  const paths = homePaths(chooseHome(named, link));
  await refuseUnfit(paths, project);

  await mkdir(paths.dir, { recursive: true });
  if (!existsSync(paths.identity)) {
    await chmod(paths.dir, 0o700);
    await writeDurably(paths.identity, `${JSON.stringify({ version: 1, id: randomUUID() })}\n`);
  }
  for (const folder of [paths.inbox, paths.grants, paths.evidence]) await mkdir(folder, { recursive: true });
  await createEvidenceKey(paths);
  const signers = await listSigner(paths, key);
  const facts = existsSync(paths.config) ? undefined : await gatherFacts(project);
  if (facts) await writeDurably(paths.config, configTemplate(facts), 0o600);
  await linkHome(link, paths.dir, project.excludeFile);
  registerHome(openHome(paths.dir));
  const skills = options.skill ? await installSkill(here.repo) : [];

  const presets = [...new Set([facts?.preset, ...(facts?.suites ?? []).map(({ preset }) => preset)].filter(Boolean))];
  if (signers === 0) note('No SSH key was found. Make one with `ssh-keygen -t ed25519`, then run `relay init` again.');
  if (facts?.report === 'exit-code') note('No known test runner was found. Check `policy.test` in relay.yaml.');
  if (options.json) {
    return printJson({ home: paths.dir, config: paths.config, repo: project.repo, presets, signers, skills });
  }
  print(`Home     ${paths.dir}`);
  print(`Config   ${paths.config} (${facts ? (facts.teamFile ?? `preset ${presets.join(', ')}`) : 'kept as it was'})`);
  const servers = [facts?.worker, facts?.reviewer].flatMap((agent) => agent?.base_url ?? []);
  for (const server of new Set(servers)) print(`Models   ${new URL(server).origin} (as your environment says)`);
  print(`Signers  ${counted(signers, 'key')} in ${paths.allowedSigners}`);
  for (const file of skills) print(`Skill    ${file}`);
  if (facts?.teamFile) print("Next: sign your team's policy with `relay approve --policy`, then run `relay doctor`.");
  else if (await confirm('Install the project in a sandbox, run its tests, and mend relay.yaml where needed?', true)) {
    await (await import('./doctor.js')).doctor({ home: paths.dir, fix: true });
    if (!process.exitCode) print("Next: run `relay backtest`, or `relay run --goal 'WHAT SHOULD BE TRUE'`.");
  } else print('Next: run `relay doctor --fix`, which tries relay.yaml on your tests.');
}

/** A repository has one home, whichever of its worktrees `init` is run in. */
async function servedElsewhere({ repo, folder }: Project): Promise<Project | undefined> {
  const link = !existsSync(join(repo, folder, '.relay')) && linkInOtherWorktree(repo, join(repo, folder));
  const other = link ? await findProject(dirname(link)) : undefined;
  return other?.folder === folder ? other : undefined;
}

function chooseHome(named: string | undefined, link: string): string {
  if (named) return withoutLinks(resolve(named));
  if (existsSync(homePaths(link).identity)) return realpathSync(link);
  const folder = dirname(link);
  return withoutLinks(
    resolve(stateDir(), `${basename(folder).replace(/[^\w.-]+/g, '-')}-${sha256(folder).slice(0, 8)}`),
  );
}

function withoutLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(withoutLinks(dirname(path)), basename(path));
}

async function refuseUnfit(paths: HomePaths, { repo }: Project): Promise<void> {
  const fix = 'Name another folder with --home.';
  if (`${paths.dir}/`.startsWith(`${repo}/`)) {
    throw new InputError(`${paths.dir} is inside the working tree, where \`git clean\` would delete the evidence.`, {
      fix,
    });
  }
  if (!existsSync(paths.dir)) return;
  const ours = [paths.identity, paths.config, paths.allowedSigners].some((path) => existsSync(path));
  if (!ours && (!isFolder(paths.dir) || readdirSync(paths.dir).some((name) => name !== 'lost+found'))) {
    throw new InputError(`${paths.dir} already holds something else.`, { fix });
  }
  const served = await loadConfig(paths).then(
    (config) => withoutLinks(config.repo),
    () => repo,
  );
  if (served !== repo) {
    throw new InputError(`${paths.dir} is the home of ${served}.`, {
      fix: `${fix} If it has moved, edit \`repo\` in relay.yaml.`,
    });
  }
}

async function gatherFacts({ repo, folder, contents, main }: Project): Promise<ConfigFacts> {
  const root = join(repo, folder);
  const detected = detectPolicy(contents);
  const folders = new Set(['', ...(detected.suites ?? []).map((suite) => suite.folder ?? '')]);
  const hosts = await Promise.all([...folders].map((one) => ownerRegistryHosts(join(root, one))));
  const [worker = 'claude', reviewer = worker] = Object.keys(VENDORS).filter((name) =>
    which.sync(name, { nothrow: true }),
  );
  const setting = async (key: string): Promise<string> =>
    (await execa('git', ['-C', repo, 'config', key], { reject: false })).stdout.trim();
  const [name, email] = await Promise.all([setting('user.name'), setting('user.email')]);
  const committer = identityProblem({ name, email }) ? IDENTITY : { name, email };
  const teamFile = existsSync(join(root, USUAL_TEAM_FILE)) ? USUAL_TEAM_FILE : undefined;
  return {
    ...(!teamFile && detected),
    teamFile,
    committer,
    repo,
    folder,
    main,
    allowHosts: [...new Set(hosts.flat())],
    worker: agentSection(worker),
    reviewer: agentSection(reviewer),
  };
}

/** An owner whose CLI calls a proxy has a key for that proxy, which must not go to the vendor. */
function agentSection(agent: string): ConfigFacts['worker'] {
  const { urlVariables } = APIS[VENDORS[agent as keyof typeof VENDORS].api];
  const name = urlVariables.find((one) => process.env[one]);
  if (!name) return { agent };
  const problem = (message: string): InputError =>
    new InputError(`$${name} ${message}`, { fix: 'Correct it or unset it, and run `relay init` again.' });
  return { agent, base_url: readUrl(process.env[name] as string, { problem }) };
}

async function linkHome(link: string, dir: string, excludeFile: string): Promise<void> {
  const excluded = String((await readIfPresent(excludeFile)) ?? '');
  if (!/^\.relay\r?$/m.test(excluded)) {
    await mkdir(dirname(excludeFile), { recursive: true });
    await appendFile(excludeFile, `${/[^\n]$/.test(excluded) ? '\n' : ''}.relay\n`);
  }
  if (existsSync(link)) {
    if (realpathSync(link) !== dir) note(`${link} is something else and was left alone. Use --home or RELAY_HOME.`);
    return;
  }
  if (lstatSync(link, { throwIfNoEntry: false })) await rm(link);
  await symlink(dir, link);
}
