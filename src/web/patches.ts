import parseDiff from 'parse-diff';

/** One file's part of a diff. */
export interface Patch {
  path: string;
  /** Set where it was renamed. */
  from?: string;
  change: 'added' | 'changed' | 'removed' | 'renamed';
  isBinary: boolean;
  mode?: string;
  /** Undefined where it is too large to show. */
  file?: Pick<parseDiff.File, 'chunks' | 'additions' | 'deletions'>;
  /** Where it lies in the diff, in bytes. */
  start: number;
  size: number;
}

const NEXT_FILE = '\ndiff --git ';
const MAX_FILE_BYTES = 128 * 1024;
const MAX_LINE_LENGTH = 5000;
/** For all files together. Beyond it, small files are still shown. */
const MAX_BYTES = 1024 * 1024;
const SMALL_BYTES = 2048;
const HEADER_BYTES = 16 * 1024;

/** Every file of a diff by git. It holds no more than it shows, so one huge file costs the others nothing. */
export async function patchesIn(diff: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<Patch[]> {
  const patches: Patch[] = [];
  // Text is Latin-1 here, so that its length is in bytes.
  let [text, pending, start, size, room] = ['', '', 0, 0, MAX_BYTES];
  const add = (more: string): void => {
    if (text.length <= MAX_FILE_BYTES) text += more;
    size += more.length;
  };
  const end = (): void => {
    const fits = size <= Math.min(MAX_FILE_BYTES, Math.max(room, SMALL_BYTES));
    const utf8 = Buffer.from(fits ? text : text.slice(0, HEADER_BYTES), 'latin1').toString();
    const isShown = fits && utf8.split('\n').every((line) => line.length <= MAX_LINE_LENGTH);
    if (isShown) room -= size;
    if (size > 0) patches.push({ ...headerOf(utf8), file: isShown ? parseDiff(utf8)[0] : undefined, start, size });
    [text, start, size] = ['', start + size, 0];
  };
  for await (const chunk of diff) {
    pending += chunk.toString('latin1');
    for (let next = pending.indexOf(NEXT_FILE); next >= 0; next = pending.indexOf(NEXT_FILE)) {
      add(pending.slice(0, next + 1));
      end();
      pending = pending.slice(next + 1);
    }
    add(pending.slice(0, -NEXT_FILE.length));
    pending = pending.slice(-NEXT_FILE.length);
  }
  add(pending);
  end();
  return patches;
}

/** parse-diff guesses at names, and is wrong where one holds a quote, or a space before "b/". */
function headerOf(patch: string): Pick<Patch, 'path' | 'from' | 'change' | 'isBinary' | 'mode'> {
  const header = (patch.split('\n@@ ', 1)[0] as string).split('\n');
  const value = (name: string): string | undefined => header.find((line) => line.startsWith(name))?.slice(name.length);
  const [from, to] = [value('rename from '), value('rename to ')];
  // Without a rename, the first line gives the same name twice.
  const names = value('diff --git ') ?? '';
  const path = to ? unquoted(to) : unquoted(names.slice((names.length + 1) / 2)).slice('b/'.length);
  const change = from
    ? 'renamed'
    : value('new file mode ')
      ? 'added'
      : value('deleted file mode ')
        ? 'removed'
        : 'changed';
  return {
    path,
    from: from && unquoted(from),
    change,
    isBinary: value('Binary files ') !== undefined,
    mode: value('new mode '),
  };
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Git quotes a name as C does. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}
