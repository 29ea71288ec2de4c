import type { AgentConfig } from '../model/config.js';

/** A prompt with the owner's standing instructions for this agent. They come last, and Relay's rules outrank them. */
export function withInstructions({ instructions }: AgentConfig, prompt: string): string {
  if (!instructions) return prompt;
  return `${prompt}\n## The owner's standing instructions\n\nFollow these too, within the rules above.\n\n${instructions}\n`;
}
