import { readFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import which from 'which';
import { installAdvice } from '../../host/install-advice.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { EnvironmentError, messageOf, RelayError } from '../../model/errors.js';
import type { SandboxFacts } from '../../model/formats.js';
import { copyCommand, outdatedCopies } from './apparmor.js';
import { type HostSigns, obstacleIn, PROGRAMS } from './obstacles.js';
import { factsOf, type Probed, VERSION_COMMANDS } from './probe.js';
import { OWNER_IS_ROOT, SYSTEM_PATH } from './root-helper.js';
import { BadMount } from './view.js';

const TOPIC = 'sandbox';

/** Puts the cause that the host shows in place of a failed probe's own words. */
export async function explainFailure(error: unknown): Promise<RelayError> {
  if (error instanceof BadMount) return error;
  const { message, fix } = obstacleIn(await readSigns(), messageOf(error));
  return new EnvironmentError(message, { fix, cause: error });
}

export async function describeProbe(probe: () => Promise<Probed>): Promise<Diagnosis[]> {
  try {
    const facts = await factsOf(await probe());
    const storage = facts.copy_on_write ? 'copy-on-write workspaces' : 'copied workspaces';
    const message = `bubblewrap runs sandboxes under UID ${facts.uid}, with ${storage}.`;
    return [{ topic: TOPIC, level: 'ok', message }, ...shortfalls(facts), ...(await describeTools(facts))];
  } catch (error) {
    const fix = error instanceof RelayError ? error.fix : undefined;
    return [{ topic: TOPIC, level: 'problem', message: messageOf(error), fix }];
  }
}

function shortfalls({ copy_on_write, syscall_filter, limits }: SandboxFacts): Diagnosis[] {
  const found = outdatedCopies().map((name): Diagnosis => {
    const message = `Relay's copy of ${name} differs from the system's, and may lack its fixes.`;
    return { topic: TOPIC, level: 'warning', message, fix: copyCommand(name) };
  });
  if (!syscall_filter) {
    found.push({
      topic: TOPIC,
      level: 'warning',
      message: `Relay has no system-call filter for ${process.arch}, so sandboxes may make any call.`,
      fix: 'Set `sandbox: { driver: docker }` in relay.yaml to have one.',
    });
  }
  if (!copy_on_write) {
    found.push({
      topic: TOPIC,
      level: 'warning',
      message: 'No overlay can be mounted here, so each sandbox starts by copying the base and its dependencies.',
      fix: "Keep Relay's home on ext4, XFS or Btrfs, under Linux 5.11 or later.",
    });
  }
  const wording = {
    kernel: 'enforced by the kernel',
    polled: 'polled, and the offender stopped',
    none: 'not enforced',
  };
  const message = `${limits.map(({ name, enforcement }) => `${name}: ${wording[enforcement]}`).join('; ')}.`;
  const weak = limits.some(({ name, enforcement }) => name !== 'disk' && enforcement !== 'kernel');
  const fix = `Give Relay a control group: systemd-run ${OWNER_IS_ROOT ? '' : '--user '}--scope -p Delegate=yes relay daemon`;
  found.push(weak ? { topic: 'limits', level: 'warning', message, fix } : { topic: 'limits', level: 'ok', message });
  return found;
}

async function describeTools({ toolchain }: SandboxFacts): Promise<Diagnosis[]> {
  const topic = 'toolchain';
  const found: Diagnosis[] = [{ topic, level: 'ok', message: `Sandboxes have ${Object.keys(toolchain).join(', ')}.` }];
  for (const name of Object.keys(VERSION_COMMANDS).filter((tool) => !(tool in toolchain))) {
    const path = await which(name, { nothrow: true });
    if (!path && name !== 'git') continue;
    found.push({
      topic,
      level: name === 'git' ? 'problem' : 'warning',
      message: `${path ?? name} does not run in a sandbox.`,
      fix: path
        ? 'List the folders that it needs in `sandbox.mounts`, and let other users read them: chmod -R o+rX FOLDER'
        : installAdvice(['git']),
    });
  }
  return found;
}

async function readSigns(): Promise<HostSigns> {
  const text = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');
  const setting = async (name: string): Promise<string> => (await text(`/proc/sys/${name}`)).trim();
  const paths = await Promise.all(PROGRAMS.map((name) => which(name, { path: SYSTEM_PATH, nothrow: true })));
  const uid = process.geteuid?.() ?? 0;
  return {
    uid,
    user: userName() ?? String(uid),
    missing: PROGRAMS.filter((_, index) => !paths[index]),
    subuid: await text('/etc/subuid'),
    subgid: await text('/etc/subgid'),
    apparmorOn: (await text('/sys/module/apparmor/parameters/enabled')).trim() === 'Y',
    apparmorRestricts: (await setting('kernel/apparmor_restrict_unprivileged_userns')) === '1',
    unprivilegedCloneOff: (await setting('kernel/unprivileged_userns_clone')) === '0',
    noUserNamespaces: (await setting('user/max_user_namespaces')) === '0',
  };
}

function userName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
