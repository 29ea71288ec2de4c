import { existsSync } from 'node:fs';
import { authorizedFeedback } from '../../admission/feedback.js';
import { readSigners } from '../../admission/signers.js';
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

/** Each spec's feedback that an approval would not cover: it was given under a grant, or its signer is no longer allowed. */
export async function unsignedFeedback(home: Home, specs: Named[]): Promise<string[][]> {
  if (!existsSync(home.database)) return specs.map(() => []);
  const records = await withStore(home, (store) => specs.map(({ spec }) => store.spec(spec)));
  const trust = { allowedSigners: await readSigners(home), homeId: home.id, at: new Date() };
  return Promise.all(
    specs.map(async ({ spec, sha256 }, index) => {
      const record = records[index];
      const given = record?.budget.sha256 === sha256 ? (record.feedback ?? []) : [];
      const signed = await authorizedFeedback(given, { ...trust, specId: spec, sha256, authority: 'approval' });
      return given.filter((one) => !signed.includes(one)).map(({ text }) => text);
    }),
  );
}
