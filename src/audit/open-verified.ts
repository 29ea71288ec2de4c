import type { Home } from '../config/home.js';
import { attemptDir } from '../evidence/folder.js';
import { readPublicKey } from '../evidence/keys.js';
import { Refusal } from '../model/errors.js';
import { listed } from '../model/text.js';
import type { Problem } from './report.js';
import { nameOf, openSealedAttempt, type SealedAttempt } from './sealed-attempt.js';
import { verifyHome } from './verify-home.js';

/** A finished attempt of the home, or a Refusal where its evidence does not verify. */
export async function openVerified(home: Home, spec: string, attempt: number): Promise<SealedAttempt> {
  const name = nameOf({ spec, attempt });
  const key = readPublicKey(home.evidencePub);
  const { problems, attempts } = await verifyHome(home, { key, only: { spec, attempt } });
  if (problems.length > 0) throw unverified(name, problems);
  if (attempts === 0) throw new Refusal(`${name} has not finished.`, { fix: `\`relay logs ${name} -f\` follows it.` });
  const sealed = await openSealedAttempt(attemptDir(home, spec, attempt), { key }, (kind, message) => {
    throw unverified(name, [{ where: name, kind, message }]);
  });
  return sealed as SealedAttempt;
}

export function unverified(name: string, problems: Problem[]): Refusal {
  const told = listed(
    problems.map(({ message }) => message.replace(/\.$/, '')),
    3,
  );
  return new Refusal(`The evidence of ${name} does not verify: ${told}.`, {
    fix: '`relay verify` tells all that is wrong.',
  });
}
