import type { SandboxConfig } from '../../model/config.js';
import type { Enforcement } from '../container/probe.js';
import type { Engine } from './engine.js';

/** What the engine and its host can do. */
export interface Abilities {
  overlay: boolean;
  /** Overlays have this option from Linux 5.10. */
  volatile: boolean;
  /** The engine is root only in a user namespace. */
  rootless: boolean;
  /** An engine refuses a limit that it cannot enforce, and more CPUs than it has. */
  limits: { memoryBytes?: number; cpus?: number; pids?: number };
  enforcement: Enforcement;
}

interface Info {
  KernelVersion: string;
  NCPU: number;
  MemoryLimit: boolean;
  CpuCfsQuota: boolean;
  PidsLimit: boolean;
  CgroupDriver: string;
  CgroupVersion?: string;
  SecurityOptions: string[] | null;
  /** Podman's alone. Its `SecurityOptions` say so only in later versions. */
  Rootless?: boolean;
}

/** By the engine's word. Whether an overlay mounts shows only in trying. */
export async function claimedAbilities(engine: Engine, config: SandboxConfig): Promise<Abilities> {
  const [info, version] = await engine.call('describe itself', (docker) =>
    Promise.all([docker.info() as Promise<Info>, docker.version()]),
  );
  const rootless = Boolean(info.Rootless || info.SecurityOptions?.includes('name=rootless'));
  // Otherwise a rootless Podman reports what the kernel has, and ignores the limits.
  const hasCgroups = !rootless || (info.CgroupVersion === '2' && info.CgroupDriver === 'systemd');
  const where = (supported: boolean, value: number): number | undefined =>
    hasCgroups && supported ? value : undefined;
  const limits = {
    memoryBytes: where(info.MemoryLimit, config.memoryBytes),
    cpus: where(info.CpuCfsQuota, Math.min(config.cpus, info.NCPU)),
    pids: where(info.PidsLimit, config.pids),
  };
  const by = (limit: number | undefined): 'kernel' | 'none' => (limit ? 'kernel' : 'none');
  return {
    // Podman drops the options of a container's own volume, and would give an empty folder in place of the overlay.
    overlay: !version.Components?.some(({ Name }) => Name.startsWith('Podman')),
    volatile: info.KernelVersion.localeCompare('5.10', 'en', { numeric: true }) >= 0,
    rootless,
    limits,
    enforcement: { memory: by(limits.memoryBytes), cpus: by(limits.cpus), pids: by(limits.pids), disk: 'polled' },
  };
}
