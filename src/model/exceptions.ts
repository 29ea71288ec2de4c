import type { Exception, Launch } from './formats.js';
import { listed, oneLine } from './text.js';

/** As a noun phrase. It names nothing hidden. */
export function describeExceptions(exceptions: Exception[]): string {
  const described = exceptions.map(({ kind, paths }) => {
    const files = listed(paths.map((path) => oneLine(path)));
    if (kind === 'proof') return 'the lack of proof';
    return kind === 'files' ? `the change to ${files}` : `what looks like a secret in ${files}`;
  });
  return [...new Set(described)].join(', and ');
}

/** All that the owner had accepted for a spec when it was launched, whether or not a candidate still holds it. */
export function acceptedAt({ acceptances = [] }: Pick<Launch, 'acceptances'>): Exception[] {
  return acceptances.flatMap(({ exceptions }) => exceptions);
}

/** A change to an installed test or a locked file is as risky by acceptance as by `may_change`, so no grant lands it. */
export function makesHighRisk(exceptions: Exception[]): boolean {
  return exceptions.some(({ kind }) => kind === 'files');
}
