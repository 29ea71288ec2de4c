import type { Repository } from '../git/repository.js';

/** How a repository writes the first line of its commits. */
export interface Convention {
  /** `type`: "fix(parser): …", as in Conventional Commits. `area`: "net/http: …". */
  prefix: 'type' | 'area' | 'none';
  /** Of the text after any prefix. */
  lowerCase: boolean;
  fullStop: boolean;
  /** The types that it uses. */
  types: string[];
}

export const COMMIT_TYPES = [
  'feat',
  'fix',
  'docs',
  'test',
  'refactor',
  'perf',
  'style',
  'build',
  'ci',
  'chore',
  'revert',
];
export const TYPE_PREFIX = new RegExp(`^(${COMMIT_TYPES.join('|')})(?:\\([^)]*\\))?!?: `);
export const AREA_PREFIX = /^([\w./-]+(?:, ?[\w./-]+)*): /;

const SAMPLE = 50;
/** These follow a tool's habit, and not the maintainers'. */
const BY_TOOL = /\[bot\]\0|\0(?:Revert "|Initial commit$|(?:Release |Version )?v?\d+\.\d+\S*$)/i;

/** What most of the latest commits of `base` do. */
export async function conventionAt(repository: Repository, base: string): Promise<Convention> {
  const args = ['log', '--no-merges', `--max-count=${SAMPLE}`, '--format=%an%x00%s', base, '--'];
  const log = await repository.memo.answers.get(args.join(' '), () => repository.text(args));
  return conventionOf(
    log.split('\n').flatMap((line) => (BY_TOOL.test(line) ? [] : line.slice(line.indexOf('\0') + 1))),
  );
}

export function conventionOf(subjects: string[]): Convention {
  const mostly = (pattern: RegExp, texts = subjects): boolean =>
    texts.filter((text) => pattern.test(text)).length * 2 > texts.length;
  const prefix = mostly(TYPE_PREFIX) ? 'type' : mostly(AREA_PREFIX) ? 'area' : 'none';
  const texts = subjects.map((subject) =>
    subject.replace(TYPE_PREFIX, '').replace(prefix === 'area' ? AREA_PREFIX : '', ''),
  );
  const types = [...new Set(subjects.flatMap((subject) => TYPE_PREFIX.exec(subject)?.[1] ?? []))];
  return { prefix, lowerCase: mostly(/^\p{Ll}/u, texts), fullStop: mostly(/\.$/), types };
}

/** One sentence as a subject line of at most 72 characters. `label` is its type or area, used where the convention has one. */
export function subjectIn({ prefix, lowerCase, fullStop }: Convention, label: string, sentence: string): string {
  const own = prefix === 'none' ? null : (prefix === 'type' ? TYPE_PREFIX : AREA_PREFIX).exec(sentence);
  const lead = own?.[0] ?? (prefix === 'none' ? '' : `${label}: `);
  const text = sentence
    .slice(own?.[0].length)
    .replace(/(?<!\.)\.$/, '')
    // Only a plain word changes its case: `URL`, `parseDate` and `add()` are names.
    .replace(/^\p{L}\p{Ll}*(?= |$)/u, (word) =>
      lowerCase ? word.toLowerCase() : word.replace(/^./, (first) => first.toUpperCase()),
    );
  const subject = lead + text + (fullStop ? '.' : '');
  return subject.length <= 72 ? subject : `${subject.slice(0, 72).replace(/\s+\S*$|.$/u, '')}…`;
}
