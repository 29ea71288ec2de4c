const JOINER = '\u2060';

/** The first part of a mention, or of a reference to an issue: `@name`, `#1`, `!1`, `GH-1`, `/issues/1`. */
const REFERENCE = /@(?=[\w-])|[#!](?=\d)|gh-(?=\d)|\/(?:issues|pulls?)\/(?=\d)/gi;

/** Text that reads the same, but mentions nobody and closes nothing when a forge meets it in a title or a commit. */
export function inert(text: string): string {
  return text.replace(REFERENCE, `$&${JOINER}`);
}
