import type { Runtime } from '../attempt/runtime.js';

/** The daemon's part in delivery. With no forge and no grant, passed work waits on its branch for the owner. */
export async function tendDeliveries(_runtime: Runtime, _signal: AbortSignal): Promise<void> {}
