import { mkdir } from 'node:fs/promises';
import { readSpecBytes } from '../../admission/inbox.js';
import { SPEC_DEFAULTS } from '../../config/markdown-spec.js';
import { specText } from '../../config/typed/write.js';
import { freeId } from '../../intake/source.js';
import type { Runtime } from '../../jobs/runtime.js';
import { InputError } from '../../model/errors.js';
import type { Risk } from '../../model/formats.js';
import { slugOf } from '../../model/text.js';
import { refuseSecrets } from '../../threads/turn.js';
import { type Inspected, inspectFile } from '../owner/inspect.js';

export interface GoalOptions {
  goal: string;
  done?: string[];
  scope?: string[];
  risk?: Risk;
}

/** The spec that `relay run --goal` signs. No file holds it until then. */
export async function specOfGoal(runtime: Runtime, { goal, done, scope, risk }: GoalOptions): Promise<Inspected> {
  if (![goal, ...(done ?? [])].every((text) => text.trim()))
    throw new InputError('--goal and --done need words.', {
      fix: "For example: relay run --goal 'Slugs keep digits.'",
    });
  await refuseSecrets(runtime, [goal, done]);
  await mkdir(runtime.home.inbox, { recursive: true });
  const id = freeId(runtime, slugOf(goal, 'goal'));
  const terms = { risk: risk ?? SPEC_DEFAULTS.risk, scope: scope ?? [...SPEC_DEFAULTS.scope] };
  const file = readSpecBytes(
    Buffer.from(specText({ id, goal, done: done ?? [goal], ...terms })),
    `${id}.yaml`,
    'The spec',
  );
  const defaulted = [...(risk ? [] : ['risk' as const]), ...(scope ? [] : ['scope' as const])];
  return inspectFile({ ...file, defaulted }, file.name, runtime);
}
