import type { AgentConfig } from '../model/config.js';
import type { Author } from '../model/formats.js';

const VENDOR_NAMES: Record<AgentConfig['agent'], string[]> = {
  claude: ['anthropic', 'claude'],
  codex: ['openai', 'codex'],
  gemini: ['google', 'gemini'],
  command: ['command'],
};

/**
 * A fresh instance of the author's own model may review. But a vendor with no model leaves open whether the reviewer is
 * independent at all, and the record could not say.
 */
export function provenanceProblem(author: Author | undefined, reviewer: AgentConfig | 'none'): string | undefined {
  if (reviewer === 'none' || !author?.vendor || author.model?.trim()) return undefined;
  if (!VENDOR_NAMES[reviewer.agent].includes(author.vendor.trim().toLowerCase())) return undefined;
  return `The work's provenance shows only ${author.vendor}, the reviewer's own vendor, and no model, so Relay will not review it.`;
}
