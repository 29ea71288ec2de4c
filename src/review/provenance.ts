import { VENDORS } from '../agents/vendors/index.js';
import { type AgentConfig, isVendor } from '../model/config.js';
import type { Author } from '../model/formats.js';

/**
 * A fresh instance of the author's own model may review. But a vendor with no model leaves open whether the reviewer is
 * independent at all, and the record could not say.
 */
export function provenanceProblem(author: Author | undefined, reviewer: AgentConfig | 'none'): string | undefined {
  if (reviewer === 'none' || !author?.vendor || author.model?.trim()) return undefined;
  const names: string[] = [reviewer.agent, ...(isVendor(reviewer) ? [VENDORS[reviewer.agent].api] : [])];
  if (!names.includes(author.vendor.trim().toLowerCase())) return undefined;
  return `The work's provenance shows only ${author.vendor}, the reviewer's own vendor, and no model, so Relay will not review it.`;
}
