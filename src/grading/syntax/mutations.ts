import { changedLiteral, inserting, isInlineTest, replacing, type TextEdit, trimmed } from './code.js';
import { findAll, isTypeScript, type Source, type SyntaxNode, textAt } from './parse.js';

const SWAPPED: Record<string, string> = Object.fromEntries(
  ['== !=', '=== !==', '< >=', '> <=', '&& ||', 'and or', '+ -', '* /'].flatMap((pair) => {
    const [a, b] = pair.split(' ');
    return [
      [a, b],
      [b, a],
    ];
  }),
);

/** Small changes of meaning that keep the types: operators first, then numbers and truth values. None is in an inline test. */
export function mutationsOf(source: Source, isWanted: (position: number) => boolean): TextEdit[] {
  const nodes = (name: RegExp): SyntaxNode[] =>
    findAll(source.root, name).filter((node) => isWanted(node.from) && !isInlineTest(source, node));
  const operators = nodes(/^(?:CompareOp|LogicOp|ArithOp|and|or)$/).flatMap((node) => {
    const swapped = /^BinaryExp/.test(node.parent?.name ?? '') && SWAPPED[textAt(source, node)];
    return swapped ? [replacing(node, swapped)] : [];
  });
  const values = nodes(/^(?:Number|Integer|Float|Bool\w*)$/).flatMap((node) => changedLiteral(source, node) ?? []);
  return [...operators, ...values];
}

export type ExitKind = 'failure' | 'success';

/** Ends the process as soon as this function is called, in a way that no test can catch. Go's always fails, for want of `os`. */
export function endingOnEntry(source: Source, body: SyntaxNode, ending: ExitKind): TextEdit {
  const status = ending === 'failure' ? 70 : 0;
  if (source.language === 'python') return replacing(trimmed(source, body), `: __import__('os')._exit(${status})`);
  if (source.language === 'go') return inserting(body.from + 1, ' go func() { panic(0) }(); <-make(chan int);');
  if (source.language === 'rust') return inserting(body.from + 1, ` if true { std::process::exit(${status}) }`);
  const global = isTypeScript(source.path) ? '(globalThis as any)' : 'globalThis';
  const kill = `${global}.process.${status ? `kill(${global}.process.pid, 'SIGKILL')` : 'exit(0)'}`;
  return body.name === 'Block'
    ? inserting(body.from + 1, ` ${kill};`)
    : replacing(body, `(${kill}, ${textAt(source, body)})`);
}
