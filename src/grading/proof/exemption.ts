import type { Policy, Proof, Spec } from '../../model/formats.js';
import { isWithin } from '../../model/glob-relations.js';

export const DOCUMENTS = [
  '**/*.{md,mdx,markdown,rst,adoc}',
  '**/{README,CHANGELOG,CHANGES,HISTORY,NEWS,AUTHORS,CONTRIBUTING,LICENSE,LICENCE,COPYING,NOTICE}{,.txt}',
];
export const DOCUMENTATION_FOLDERS = '{doc,docs,documentation,man}/**';

/** Why a change needs no proof. Only what the owner has signed or set can say so, and nothing that the worker does. */
export function exemptionOf({ spec, policy }: { spec: Spec; policy: Policy }): Proof['exemption'] {
  if (spec.proof === 'none') return 'spec';
  if (!policy.rules || (spec.proof ?? policy.proof) === 'none') return 'policy';
  const noCode = [...DOCUMENTS, DOCUMENTATION_FOLDERS, ...policy.tests];
  return [...spec.scope, ...(spec.may_change ?? [])].every((glob) => isWithin(glob, noCode)) ? 'scope' : undefined;
}
