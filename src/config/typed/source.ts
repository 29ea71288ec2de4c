import { isUtf8 } from 'node:buffer';
import { Composer, type Document, Lexer, LineCounter, Parser, type YAMLError } from 'yaml';
import { InputError } from '../../model/errors.js';

export const MAX_FILE_BYTES = 2 * 1024 * 1024;
export const MAX_DEPTH = 32;
export const MAX_TOKENS = 200_000;
export const NO_BREAK_SPACE = '\u00a0';

const PASTED_SPACE = 'it holds a no-break space, as text from a web page does. Type a space.';

export interface Source {
  document: Document.Parsed;
  text: string;
  /** An error that names the file and the line of `offset`. */
  problemAt(offset: number, message: string): InputError;
}

export function decodeText(bytes: Uint8Array, fileName: string): string {
  // UTF-16 with no byte-order mark is valid UTF-8, but for its NULs.
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new InputError(`${fileName} is not UTF-8 text.`, { fix: 'Save it as UTF-8.' });
  }
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
}

/** Parses YAML or JSON with every scalar left as text: only the schema knows whether `007` is a number. */
export function parseSource(bytes: Uint8Array, fileName: string): Source {
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge(fileName);
  const text = decodeText(bytes, fileName);
  const lines = new LineCounter();
  lines.addNewLine(0);
  const problemAt = (offset: number, message: string): InputError =>
    new InputError(`${fileName}:${lines.linePos(offset).line}: ${message}`);

  const parser = new Parser(lines.addNewLine);
  const tokens = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) throw problemAt(parser.offset, `It nests more than ${MAX_DEPTH} deep.`);
    if (++count > MAX_TOKENS) throw problemAt(parser.offset, `It has more than ${MAX_TOKENS} YAML tokens.`);
  }
  tokens.push(...parser.end());

  // The library's own check for repeated keys is quadratic, so the reader makes that check.
  const documents = [...new Composer({ schema: 'failsafe', uniqueKeys: false }).compose(tokens, true, text.length)];
  const error = documents.flatMap(({ errors }) => errors)[0];
  // Such a key reads as text, and the parser fails only on a later line.
  const pasted = error && /^ *[\w-]+:\u00a0/m.exec(text.slice(0, error.pos[1]));
  if (pasted) throw problemAt(pasted.index, `This is not valid YAML: ${PASTED_SPACE}`);
  if (error) throw problemAt(error.pos[0], `This is not valid YAML: ${describe(error, text.slice(error.pos[0]))}`);
  const [document, second] = documents.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
  if (!document) throw new InputError(`${fileName} is empty.`);
  if (second) throw problemAt(second.range[0], 'A second document starts here. A file holds one.');
  return { document, text, problemAt };
}

export function tooLarge(fileName: string): InputError {
  return new InputError(`${fileName} is larger than 2 MB.`, {
    fix: 'Commit large fixtures to the repository instead.',
  });
}

function describe({ code, message, pos }: YAMLError, rest: string): string {
  // An error's span starts on the line at fault, and may end before that line does.
  const span = rest.slice(0, Math.max(pos[1] - pos[0], rest.indexOf('\n')));
  if (/^(```|~~~)/m.test(span)) return 'remove the Markdown fence around it.';
  if (/^\s*\/[/*]/.test(span)) return 'a comment starts with "#".';
  if (span.includes(NO_BREAK_SPACE)) return PASTED_SPACE;
  if (code === 'TAB_AS_INDENT') return 'indent with spaces, not tabs.';
  if (/^\s*([*•–]\s|-[^\s-])/.test(span)) return 'start each item with "- ", a hyphen and a space.';
  if (/^\s*[\w-]+(:[^\s/]|：)/.test(span)) return 'a key is followed by ": ", a colon and a space.';
  if (code === 'BLOCK_AS_IMPLICIT_KEY') return 'text that holds ": " needs quotes, or this line is indented wrongly.';
  return `${message}. Check the indentation, and put text with special characters in quotes.`;
}
