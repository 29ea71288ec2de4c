import type { SpecTest } from '../model/formats.js';
import { stableName } from '../runners/reports/report.js';
import { findAll, parseSource, type Source, type SyntaxNode, textAt } from './syntax/parse.js';

const NAMES = /^(?:VariableName|PropertyName|PropertyDefinition|FieldName|Identifier)$/;
const SKIPS =
  /^skip_?(?:if|unless|on)|^(?:skip(?:f|now|test)?|importorskip|todo|runIf|xfail|ignore|x(?:it|test|describe))$/i;
const DEFINITIONS = /^(?:VariableDeclaration|AssignStatement|Function(?:Decl|Declaration|Definition))$/;
/** What a runner fills in within a title: `${…}`, `%s`, `$name`. */
const HOLE = /\$\{[^}]*\}|%[a-z#]|\$[\w.]+/;

/**
 * Which cases these files may skip, by their own text: one that has a skip on it or in it, or lies in a group that has.
 * A file that does not load on the base cannot show that by running.
 */
export async function declaredSkips(tests: SpecTest[]): Promise<(id: string) => boolean> {
  const sources = await Promise.all(tests.map(({ path, content }) => parseSource(path, content)));
  const patterns = sources.flatMap((source) => (source ? skipsIn(source) : []));
  return (id) => patterns.some((pattern) => pattern.test(id));
}

function skipsIn(source: Source): RegExp[] {
  const names = findAll(source.root, NAMES);
  const marks = new Set(names.filter((node) => SKIPS.test(textAt(source, node))));
  const patterns: RegExp[] = [];
  for (const mark of marks) {
    let [node, pattern, alias]: [SyntaxNode | null, RegExp?, string?] = [mark];
    for (; node && !pattern && !alias; node = node.parent) {
      pattern = caseAt(source, node, mark);
      if (!pattern && DEFINITIONS.test(node.name) && !node.parent?.parent) alias = nameIn(source, node);
    }
    if (pattern) patterns.push(pattern);
    // As in `const onWindows = isWindows ? test : test.skip`. The loop goes on to what is added here.
    for (const use of alias ? names : []) if (textAt(source, use) === alias) marks.add(use);
  }
  return patterns;
}

/** The ids of the case or group that `node` declares. */
function caseAt(source: Source, node: SyntaxNode, mark: SyntaxNode): RegExp | undefined {
  const text = textAt(source, node);
  const call = node.name.startsWith('CallExpr') && (node.getChild('ArgList') ?? node.getChild('Arguments'));
  if (call) {
    const first = call.firstChild?.nextSibling;
    const hasBody = ['ArrowFunction', 'FunctionExpression', 'FunctionLiteral'].some((kind) => call.getChild(kind));
    const isLiteral = /String$/.test(first?.name ?? '');
    const isTodo = isLiteral && mark.to <= call.from && /^(?:test|it)\b/.test(text);
    if (!first || !(hasBody || isTodo)) return undefined;
    if (!isLiteral && !/^(?:x?test|x?it|x?describe|suite)\b/.test(text)) return undefined;
    const written = isLiteral ? textAt(source, first).slice(1, -1).replace(/\\(.)/g, '$1') : '%s';
    const name = source.language === 'go' ? written.replaceAll(' ', '_') : written;
    return idsWith(name, /^(?:x?describe|suite)\b/.test(text));
  }
  const declaration = /^(?:DecoratedStatement|AttributeItem)$/.test(node.name) ? node.lastChild : node;
  if (source.language === 'javascript' || !declaration) return undefined;
  if (!/^(?:Function(?:Decl|Definition|Item)|ClassDefinition|ModItem)$/.test(declaration.name)) return undefined;
  const name = nameIn(source, declaration) ?? '';
  return source.language === 'rust' || /^test|Tests?$/i.test(name) ? idsWith(name, false) : undefined;
}

function nameIn(source: Source, node: SyntaxNode): string | undefined {
  const kinds = ['VariableDefinition', 'VariableName', 'DefName', 'BoundIdentifier'];
  const name = kinds.map((kind) => node.getChild(kind)).find(Boolean);
  return name ? textAt(source, name) : undefined;
}

/** Jest joins a group's name and a case's with a space, and others with a sign. */
function idsWith(title: string, isGroup: boolean): RegExp {
  const pieces = stableName(title)
    .split(HOLE)
    .map((piece) => piece.replace(/[^\w\s]/g, '\\$&'));
  return new RegExp(`(?:^|[ .:/])${pieces.join('.*')}(?:$| > |::|[[/]${isGroup ? '| ' : ''})`);
}
