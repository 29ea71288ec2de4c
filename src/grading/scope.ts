import { MAX_FINDINGS } from '../evidence/secret-scanner.js';
import type { Change } from '../git/diff.js';
import type { Intrusions } from '../model/formats.js';
import { listed, oneLine } from '../model/text.js';
import type { Blocking } from './obstacle.js';
import type { PathRules } from './paths.js';

export interface ScopeVerdict {
  /** One sentence for each kind of violation. */
  sentences: string[];
  failures: string[];
  /** Where nothing is wrong but what the owner could allow: locked files, installed tests and suspected secrets. */
  allowable?: Blocking;
}

/** `cleared` are the files whose suspected secrets the owner has accepted. */
export function judgeScope(
  changes: Change[],
  rules: PathRules,
  intrusions?: Intrusions,
  cleared: string[] = [],
): ScopeVerdict {
  const governed = changes.filter(({ path }) => !rules.mayChange(path));
  const locked = governed.map(({ path }) => path).filter(rules.isLocked);
  const outside = governed.filter(({ path }) => !rules.isLocked(path) && !rules.inScope(path));
  const { ignored = [], secrets: found = [] } = intrusions ?? {};
  const secrets = found.filter(({ path }) => !cleared.includes(path));
  // A scan that reached its limit has not seen the rest.
  const isSeenWhole = ignored.length === 0 && found.length < MAX_FINDINGS;
  const kinds = [
    ['secret', 'The change adds what looks like a secret', secrets.map((at) => `${at.path}:${at.line} (${at.kind})`)],
    ['ignored', 'The change adds paths that the base ignores or that setup produced', ignored],
    ['locked', 'The change touches locked files', locked],
    ['scope', "The change reaches outside the spec's scope", outside.map(({ path }) => path)],
  ] as const;
  const broken = kinds.filter(([, , subjects]) => subjects.length > 0);
  const allowable =
    isSeenWhole && outside.every(({ path, before }) => before && rules.isTest(path))
      ? {
          files: [...locked, ...outside.map(({ path }) => path)],
          secrets: [...new Set(secrets.map(({ path }) => path))],
        }
      : undefined;
  return {
    sentences: broken.map(
      ([, lead, subjects]) =>
        `${lead}: ${listed(
          subjects.map((one) => oneLine(one)),
          10,
        )}.`,
    ),
    failures: broken.flatMap(([kind, , subjects]) => subjects.map((subject) => `${kind}: ${subject}`)),
    allowable,
  };
}
