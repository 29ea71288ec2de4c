import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { MountSettings } from 'dockerode';
import { sha256 } from '../../model/digest.js';
import { EnvironmentError } from '../../model/errors.js';
import { realFolders } from '../container/programs.js';
import type { Provision } from '../container/provision.js';
import { isWithin, outermost } from '../programs.js';
import { INSIDE } from '../sandbox.js';

/**
 * Under SELinux a labelled container could read what is bound into it only if that were relabelled, the system's libraries
 * and the owner's folders among it, and could still not connect to Relay's socket. So it gets no label.
 */
export const SECURITY_OPTIONS = ['no-new-privileges', 'label=disable'];

export function bind(source: string, target: string, access: 'ro' | 'rw' = 'ro'): MountSettings {
  // Mounts below a read-only one would stay writable.
  const BindOptions = { Propagation: 'rprivate', NonRecursive: true } as const;
  return { Type: 'bind', Source: source, Target: target, ReadOnly: access === 'ro', BindOptions };
}

/** Like `mkdir -p`, but readable whatever the owner's umask. */
export function makeReadableFolder(path: string): void {
  const first = mkdirSync(path, { recursive: true });
  for (let dir = path; first && dir.length >= first.length; dir = dirname(dir)) chmodSync(dir, 0o755);
}

/** Keeps a tree under `cacheDir`, with an empty place for each host file or folder, and mounts it at `top`. */
export function provisionMounts(cacheDir: string, top: string, provisions: Provision[]): MountSettings[] {
  const recipe = provisions.map((it) => [it.path, 'source' in it ? it.source : sha256(it.content)]);
  const root = join(cacheDir, sha256(JSON.stringify(recipe)));
  for (const provision of provisions) {
    const path = join(root, relative(top, provision.path));
    if (!isInPlace(path, provision)) place(path, provision);
  }
  return [bind(root, top), ...provisions.flatMap((it) => ('source' in it ? [bind(it.source, it.path)] : []))];
}

/** Goes by size and mode, since not even the owner may read the loader. */
function isInPlace(path: string, provision: Provision): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || 'source' in provision) return Boolean(stats);
  return stats.size === Buffer.byteLength(provision.content) && (stats.mode & 0o777) === (provision.mode ?? 0o644);
}

/** Another container may have the tree mounted. So a mount's place is never replaced, and a file appears whole. */
function place(path: string, provision: Provision): void {
  makeReadableFolder(dirname(path));
  if ('content' in provision) {
    const draft = `${path}.${randomUUID()}`;
    writeFileSync(draft, provision.content, { flush: true });
    chmodSync(draft, provision.mode ?? 0o644);
    renameSync(draft, path);
  } else if (statSync(provision.source).isDirectory()) makeReadableFolder(path);
  else writeFileSync(path, '');
}

/** `sandbox.mounts`, with an empty folder over each secluded one that lies within. */
export async function ownerMounts(paths: string[], secluded: string[]): Promise<MountSettings[]> {
  const hidden = outermost(await realFolders(secluded));
  const fix = 'Take it out of sandbox.mounts in relay.yaml.';
  const mounts: MountSettings[] = [];
  for (const path of paths) {
    const real = await realpath(path).catch((cause) => {
      throw new EnvironmentError(`The mount ${path} does not exist.`, { fix, cause });
    });
    const around = hidden.find((folder) => isWithin(real, folder));
    if (around) throw new EnvironmentError(`The mount ${path} is in ${around}, which no sandbox may see.`, { fix });
    const covers = hidden.filter((folder) => isWithin(folder, real) && existsSync(folder));
    mounts.push(bind(real, path), ...covers.map((folder) => emptyFolder(join(path, relative(real, folder)))));
  }
  return mounts;
}

export function emptyFolder(target: string): MountSettings {
  return { Type: 'tmpfs', Source: '', Target: target, ReadOnly: true };
}

interface Overlay {
  lower: string[];
  upper: string;
  work: string;
  volatile: boolean;
  rootless: boolean;
}

/** An anonymous volume, which goes with its container. The engine mounts it, so the owner needs no privilege. */
export function overlayMount(
  { lower, upper, work, volatile, rootless }: Overlay,
  labels: Record<string, string>,
): MountSettings {
  const quote = (path: string): string => path.replace(/[\\,:]/g, '\\$&');
  const options = [
    `lowerdir=${lower.map(quote).join(':')},upperdir=${quote(upper)},workdir=${quote(work)}`,
    // The upper folder must hold all that changed, whole: it is read as $RELAY_WRITTEN, and may become a layer.
    // In a user namespace an overlay can mark a replaced folder only with `userxattr`, which implies the other two.
    rootless ? 'index=off,userxattr' : 'index=off,metacopy=off,redirect_dir=off',
    // Unmounting would otherwise sync the whole disk.
    ...(volatile ? ['volatile'] : []),
  ];
  const DriverConfig = { Name: 'local', Options: { type: 'overlay', device: 'overlay', o: options.join(',') } };
  const VolumeOptions = { NoCopy: true, Labels: labels, DriverConfig };
  return { Type: 'volume', Source: '', Target: INSIDE.workspace, VolumeOptions };
}
