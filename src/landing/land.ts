import type { Merge } from '../delivery/forge.js';
import { noteMoved } from '../delivery/known-tips.js';
import { demandUnpaused, type Landing } from './context.js';

/** The one place where Relay moves a branch forward. Gives the commit that it then holds. */
export async function land(landing: Landing, branch: 'main' | 'integration', merge: Merge): Promise<string> {
  demandUnpaused(landing);
  const merged = await landing.forge.merge(merge);
  noteMoved(landing.store, branch, merged);
  return merged;
}
