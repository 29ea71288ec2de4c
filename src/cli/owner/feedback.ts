import { existsSync } from 'node:fs';
import type { Home } from '../../config/home.js';
import { withStore } from '../audit/target.js';
import { type SigningOptions, signStatement } from './sign.js';

/** One version of a spec. */
interface Named {
  spec: string;
  sha256: string;
}

/** The spec's own approval is what expires. */
const LIFETIME = '100y';

export async function signFeedback(
  home: Home,
  named: Named,
  text: string,
  options: Omit<SigningOptions, 'expires'>,
): Promise<string> {
  return String((await signStatement(home, 'feedback', { ...named, text }, { ...options, expires: LIFETIME })).signed);
}

/** Each spec's feedback that was given under a grant. Under an approval, no agent would be shown it without a signature. */
export async function unsignedFeedback(home: Home, specs: Named[]): Promise<string[][]> {
  if (!existsSync(home.database)) return specs.map(() => []);
  return withStore(home, (store) =>
    specs.map(({ spec, sha256 }) => {
      const record = store.spec(spec);
      const given = record?.budget.sha256 === sha256 ? (record.feedback ?? []) : [];
      return given.flatMap(({ text, signed }) => (signed === undefined ? text : []));
    }),
  );
}
