import { existsSync } from 'node:fs';
import { homeProblem } from '../config/home.js';
import type { Runtime } from './runtime.js';

/** Why nothing can run on this machine just now, as far as is quick to see. */
export function plainUnfitness({ home, config }: Pick<Runtime, 'home' | 'config'>): string | undefined {
  if (existsSync(config.repo)) return homeProblem(home);
  return `The repository, ${config.repo}, is gone. Put it back, or set \`repo\` in relay.yaml.`;
}

/** The same, with a probe of the sandbox. */
export async function unfitness(runtime: Runtime): Promise<string | undefined> {
  const plain = plainUnfitness(runtime);
  if (plain) return plain;
  const problem = (await runtime.driver.diagnose()).find(({ level }) => level === 'problem');
  return problem && [problem.message, problem.fix].filter(Boolean).join(' ');
}
