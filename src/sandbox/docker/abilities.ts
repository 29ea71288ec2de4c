import type { SandboxConfig } from '../../model/config.js';
import type { Enforcement } from '../container/probe.js';
import type { Engine } from './engine.js';

/** What the engine and its host can do. */
export interface Abilities {
  overlay: boolean;
  /** Overlays have this option from Linux 5.10. */
  volatile: boolean;
  cpus: number | undefined;
  enforcement: Enforcement;
}

interface Info {
  KernelVersion: string;
  NCPU: number;
  MemoryLimit: boolean;
  CpuCfsQuota: boolean;
  PidsLimit: boolean;
}

/** By the engine's word. Whether an overlay mounts shows only in trying. */
export async function claimedAbilities(engine: Engine, config: SandboxConfig): Promise<Abilities> {
  const info: Info = await engine.call('describe itself', (docker) => docker.info());
  const by = (supported: boolean): 'kernel' | 'none' => (supported ? 'kernel' : 'none');
  return {
    overlay: true,
    volatile: info.KernelVersion.localeCompare('5.10', 'en', { numeric: true }) >= 0,
    cpus: info.CpuCfsQuota ? Math.min(config.cpus, info.NCPU) : undefined,
    enforcement: { memory: by(info.MemoryLimit), cpus: by(info.CpuCfsQuota), pids: by(info.PidsLimit), disk: 'polled' },
  };
}
