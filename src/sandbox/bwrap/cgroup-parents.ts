import { existsSync } from 'node:fs';
import { access, constants, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

export type Controller = 'memory' | 'pids' | 'cpu' | 'cpuacct';

/** Where a run's control groups can be made, for each controller that the host lets this process use. */
export interface CgroupParents {
  version: 1 | 2;
  folders: Partial<Record<Controller, string>>;
}

export const NO_CGROUPS: CgroupParents = { version: 1, folders: {} };

const CONTROLLERS: Controller[] = ['memory', 'pids', 'cpu', 'cpuacct'];
/** Version 2 gives controllers only to the children of a group that holds no process, so Relay moves down here. */
const OWN_LEAF = 'relay-self';

/** Always below this process's own groups, so that limits which bind Relay bind its sandboxes too. */
export async function findCgroupParents(
  root = '/sys/fs/cgroup',
  membership = '/proc/self/cgroup',
): Promise<CgroupParents> {
  const lines = (await readFile(membership, 'utf8').catch(() => '')).trim().split('\n');
  const groups = lines.map((line) => /^\d+:([^:]*):(.*)$/.exec(line)).filter((match) => match !== null);
  // Beside version 2, a program such as a VPN client may mount a version 1 hierarchy for a purpose of its own.
  if (existsSync(join(root, 'cgroup.controllers'))) {
    const path = groups.find(([, names]) => names === '')?.[2];
    const own = path && join(root, path);
    return own ? delegated(basename(own) === OWN_LEAF ? dirname(own) : own).catch(() => NO_CGROUPS) : NO_CGROUPS;
  }
  const folders: CgroupParents['folders'] = {};
  for (const controller of CONTROLLERS) {
    const group = groups.find(([, names]) => names?.split(',').includes(controller));
    const folder = group && join(root, group[1] as string, group[2] as string);
    if (folder && (await isWritable(folder))) folders[controller] = folder;
  }
  return { version: 1, folders };
}

/** Takes over a group only where this process is alone in it, as in a systemd unit with `Delegate=yes`. */
async function delegated(group: string): Promise<CgroupParents> {
  const words = async (file: string): Promise<string[]> =>
    (await readFile(join(group, file), 'utf8')).split(/\s+/).filter(Boolean);
  const offered = await words('cgroup.controllers');
  const wanted = CONTROLLERS.filter((controller) => offered.includes(controller));
  const enabled = await words('cgroup.subtree_control');
  if (!(await isWritable(group))) return NO_CGROUPS;
  if (!wanted.every((controller) => enabled.includes(controller))) {
    const members = await words('cgroup.procs');
    if (!(await Promise.all(members.map(isOwnProcess))).every(Boolean)) return NO_CGROUPS;
    await mkdir(join(group, OWN_LEAF), { recursive: true });
    for (const pid of members) await writeFile(join(group, OWN_LEAF, 'cgroup.procs'), pid).catch(() => undefined);
    await writeFile(join(group, 'cgroup.subtree_control'), wanted.map((controller) => `+${controller}`).join(' '));
  }
  return { version: 2, folders: Object.fromEntries(wanted.map((controller) => [controller, group])) };
}

async function isOwnProcess(pid: string): Promise<boolean> {
  if (Number(pid) === process.pid) return true;
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => undefined);
  return status === undefined || status.includes(`\nPPid:\t${process.pid}\n`);
}

function isWritable(folder: string): Promise<boolean> {
  return access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );
}
