import { applyEdits, inserting, replacing } from '../syntax/code.js';
import { childrenOf, parseSource, type Source, textAt } from '../syntax/parse.js';

/** A top-level `if (import.meta.vitest) { … }`. Its `else` branch is code, and lies outside the range. */
interface Block {
  from: number;
  to: number;
  hasElse: boolean;
}

/** Vitest takes any file with this text for a test file, and fails one that then declares no test. */
const MARKER = 'import.meta.vitest';
const ONLY_IN_TESTS = /^\((?:[^|?]*&&)?import\.meta\.vitest(?:!==?(?:null|undefined|void0))?(?:&&[^|?]*)?\)$/;

/** `code` with the in-source test blocks of `tests` in place of its own. */
export async function withVitestBlocks(path: string, code: string, tests: string): Promise<string> {
  if (!code.includes(MARKER) && !tests.includes(MARKER)) return code;
  const [target, donor] = [await parseSource(path, code), await parseSource(path, tests)];
  if (!donor) return code;
  const wanted = vitestBlocks(donor).map((block) => textAt(donor, block));
  // Or padding a file would save its tests from being restored.
  if (!target) return wanted.length > 0 ? tests : code;
  // The last places are filled first, since a block can use only the constants above it.
  const places = vitestBlocks(target);
  const edits = places.map((place, index) =>
    replacing(place, wanted[index + wanted.length - places.length] ?? (place.hasElse ? 'if (false) {}' : '')),
  );
  const others = wanted.slice(0, Math.max(0, wanted.length - places.length));
  return applyEdits(code, [...edits, ...others.map((block) => inserting(code.length, `\n${block}\n`))]);
}

export function vitestBlocks(source: Source): Block[] {
  return source.root.getChildren('IfStatement').flatMap((statement) => {
    const [, condition, body, ...rest] = childrenOf(statement).filter(({ name }) => !name.endsWith('Comment'));
    const isTest = condition && body && ONLY_IN_TESTS.test(textAt(source, condition).replace(/\s/g, '').slice(0, 500));
    return isTest ? { from: statement.from, to: body.to, hasElse: rest.length > 0 } : [];
  });
}
