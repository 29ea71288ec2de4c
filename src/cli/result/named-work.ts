import type { Patchset } from '../../attempt/latest-work.js';
import { latestWork, workOf } from '../../attempt/latest-work.js';
import type { Runtime } from '../../jobs/runtime.js';
import { Refusal } from '../../model/errors.js';
import type { AttemptName } from '../audit/target.js';
import { knownAttempt, parseAttemptName } from '../audit/target.js';
import { knownSpec } from '../work/current.js';

export type NamedWork = Patchset & Required<AttemptName>;

/** The work that `SPEC/N` names. `SPEC` alone is that of the latest attempt which has any. */
export async function namedWork(runtime: Runtime, target: string): Promise<NamedWork> {
  const name = parseAttemptName(target);
  const { spec, attempt } = knownAttempt(runtime.store, name);
  const record = knownSpec(runtime.store, spec);
  const work = await (name.attempt ? workOf(runtime, spec, attempt) : latestWork(runtime, record));
  if (work) return { spec, attempt, ...work };
  const [what, running] = [name.attempt ? `${spec}/${attempt}` : spec, record.open?.attempt === attempt];
  throw new Refusal(`${what} has changed nothing${running ? ' yet' : ''}.`, {
    fix: running ? `\`relay logs ${spec} -f\` follows its worker.` : `\`relay show ${what}\` tells why.`,
  });
}
