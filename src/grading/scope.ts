import type { Change } from '../git/diff.js';
import type { Intrusions } from '../model/formats.js';
import { listed, oneLine } from '../model/text.js';
import type { PathRules } from './paths.js';

export interface ScopeVerdict {
  /** One sentence for each kind of violation. */
  sentences: string[];
  failures: string[];
  /** Where nothing is wrong but that these locked files or installed tests changed, which `may_change` could allow. */
  allowable?: string[];
}

export function judgeScope(changes: Change[], rules: PathRules, intrusions?: Intrusions): ScopeVerdict {
  const governed = changes.filter(({ path }) => !rules.mayChange(path));
  const locked = governed.map(({ path }) => path).filter(rules.isLocked);
  const outside = governed.filter(({ path }) => !rules.isLocked(path) && !rules.inScope(path));
  const { ignored = [], secrets = [] } = intrusions ?? {};
  const kinds = [
    ['secret', 'The change adds what looks like a secret', secrets.map((at) => `${at.path}:${at.line} (${at.kind})`)],
    ['ignored', 'The change adds paths that the base ignores or that setup produced', ignored],
    ['locked', 'The change touches locked files', locked],
    ['scope', "The change reaches outside the spec's scope", outside.map(({ path }) => path)],
  ] as const;
  const broken = kinds.filter(([, , subjects]) => subjects.length > 0);
  const allowable =
    !intrusions && outside.every(({ path, before }) => before && rules.isTest(path))
      ? [...locked, ...outside.map(({ path }) => path)]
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
