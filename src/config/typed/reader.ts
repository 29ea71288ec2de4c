import { isAlias, isMap, isNode, isScalar, isSeq, type Node, visit, type YAMLMap } from 'yaml';
import { InputError } from '../../model/errors.js';
import { schemas } from '../../model/generated/schemas.js';
import { oneLine } from '../../model/text.js';
import {
  blankAmbiguity,
  bulletAmbiguity,
  colonAmbiguity,
  commaAmbiguity,
  endsAtComma,
  markedAmbiguity,
  type Path,
  textAmbiguity,
} from './ambiguity.js';
import { isBlank, readScalar, type Shape, splitMidPhrase } from './scalars.js';
import { MAX_DEPTH, MAX_FILE_BYTES, NO_BREAK_SPACE, type Source } from './source.js';
import { folded, suggest } from './suggest.js';

export const MAX_ALIASES = 100;

/** Turns a parsed file into the value that its schema describes, and remembers where each part was written. */
export class Reader {
  readonly #offsets = new Map<string, number>();
  readonly #targets = new Map<Node, Node>();
  readonly #aliased = new Set<Node>();
  #ambiguity: InputError | undefined;
  #aliases = 0;
  #aliasedBytes = 0;

  constructor(
    readonly source: Source,
    readonly schema: Shape,
  ) {
    const anchors = new Map<string, Node>();
    visit(source.document, {
      Node: (_, node) => {
        const target = isAlias(node) && anchors.get(node.source);
        if (target) this.#targets.set(node, target);
        if (target) this.#aliased.add(target);
        if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  read(): unknown {
    return this.#value(this.source.document.contents, this.schema, []);
  }

  /** The first place where YAML's reading is probably not the writer's. It changes nothing in what `read` gave. */
  get ambiguity(): InputError | undefined {
    return this.#ambiguity;
  }

  /** An error at the line of `path`, or of the nearest thing around it that was written. */
  problem(path: Path, predicate: string): InputError {
    const written = path.map((_, index) => this.#offsets.get(path.slice(0, path.length - index).join('/')));
    const name = path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${oneLine(part, 60)}`)).join('');
    return this.source.problemAt(
      written.find((at) => at !== undefined) ?? 0,
      `${name.slice(1) || 'The file'} ${predicate}`,
    );
  }

  #value(written: unknown, wanted: Shape, path: Path): unknown {
    const node = this.#resolve(written, path);
    const { text } = this.source;
    if (node) this.#doubt(path, markedAmbiguity(node, this.#aliased.has(node)));
    if (!node || (isScalar(node) && isBlank(node))) {
      this.#doubt(path, blankAmbiguity(node, text, path));
      return undefined;
    }
    const shape = this.#shapeFor(node, wanted);
    if (shape.type === 'array') return this.#list(node, shape.items as Shape, path);
    if (shape.type === 'object') return this.#object(node, shape, path);
    if (isMap(node)) throw this.problem(path, 'must be text. Text that holds ": " or starts with "{" needs quotes.');
    if (!isScalar(node))
      throw this.problem(path, 'must be one value, not a list. Text that starts with "[" needs quotes.');
    if (shape.type === 'string') this.#doubt(path, textAmbiguity(node, text, path));
    try {
      return readScalar(node, shape);
    } catch (error) {
      throw error instanceof InputError ? this.problem(path, error.message) : error;
    }
  }

  #shapeFor(node: Node, shape: Shape): Shape {
    if (shape.$ref) return this.#referredTo(shape.$ref);
    if (!shape.anyOf) return shape;
    const choices = shape.anyOf.map((one) => this.#shapeFor(node, one));
    const fits = (one: Shape): boolean | undefined =>
      isScalar(node) ? one.enum?.includes(folded(String(node.value))) : isSeq(node) && one.type === 'array';
    return choices.find(fits) ?? (choices[0] as Shape);
  }

  #referredTo(reference: string): Shape {
    const [file = '', pointer = ''] = reference.split('#');
    const top: unknown = file ? schemas[file.replace(/\.json$/, '') as keyof typeof schemas] : this.schema;
    return pointer
      .split('/')
      .slice(1)
      .reduce((part, key) => (part as Record<string, unknown>)[key], top) as Shape;
  }

  #list(node: Node, shape: Shape, path: Path): unknown[] {
    const values: unknown[] = [];
    if (isScalar(node)) this.#doubt(path, bulletAmbiguity(node, this.source.text, path));
    for (const item of isSeq(node) ? node.items : [node]) {
      const here = [...path, values.length];
      this.#mark(here, item);
      if (isSeq(node) && node.flow && isScalar(item)) {
        if (splitMidPhrase(item)) throw this.problem(here, endsAtComma(item));
        this.#doubt(here, commaAmbiguity(item, this.source.text, here));
      }
      const value = this.#value(item, shape, here);
      if (value !== undefined) values.push(value);
    }
    return values;
  }

  #object(node: Node, shape: Shape, path: Path): object {
    const known = Object.keys(shape.properties ?? {});
    if (!isMap(node)) {
      // `worker: claude` and `checks: [make lint]` give just the one key that is needed.
      const [only, ...others] = shape.required ?? [];
      if (only && others.length === 0 && isScalar(node)) {
        this.#doubt(path, colonAmbiguity(node, known));
        return { [only]: this.#value(node, shape.properties?.[only] as Shape, [...path, only]) };
      }
      throw this.problem(path, `must be "key: value" lines${known.length > 0 ? ` (${known.join(', ')})` : ''}.`);
    }
    const entries = new Map<string, unknown>();
    for (const [name, { key, value }] of this.#pairs(node, known, path, 0)) {
      const here = [...path, name];
      this.#mark(here, key);
      const inner = known.includes(name) ? shape.properties?.[name] : shape.additionalProperties;
      if (!inner) throw this.problem(here, `is not a known key. ${suggest(name, known)}`);
      const read = this.#value(value, inner, here);
      if (read !== undefined) entries.set(name, read);
    }
    return Object.fromEntries(entries);
  }

  /** By the schema's spelling of each key, with `<<` merged in. */
  #pairs(map: YAMLMap, known: string[], path: Path, depth: number): Map<string, { key: unknown; value: unknown }> {
    const own = new Map<string, { key: unknown; value: unknown }>();
    for (const { key, value } of map.items) {
      const typed = isScalar(key) ? String(key.value) : String(key);
      const name = known.find((one) => folded(one) === folded(typed)) ?? typed;
      const flaw = typed.startsWith(NO_BREAK_SPACE)
        ? 'is indented with no-break spaces, as text from a web page is. Type spaces.'
        : own.has(name) && 'is given twice.';
      if (flaw) {
        this.#mark([...path, name], key);
        throw this.problem([...path, name], flaw);
      }
      own.set(name, { key, value });
    }
    const merged = this.#resolve(own.get('<<')?.value, path);
    if (!isMap(merged) || depth > MAX_DEPTH) return own;
    own.delete('<<');
    return new Map([...this.#pairs(merged, known, path, depth + 1), ...own]);
  }

  #resolve(node: unknown, path: Path): Node | undefined {
    if (!isAlias(node)) return isNode(node) ? node : undefined;
    const target = this.#targets.get(node);
    if (!target) throw this.problem(path, 'starts with "*", which YAML takes for an alias. Put it in quotes.');
    this.#aliasedBytes += (target.range?.[1] ?? 0) - (target.range?.[0] ?? 0);
    if (++this.#aliases > MAX_ALIASES || this.#aliasedBytes > MAX_FILE_BYTES) {
      throw this.problem(path, `goes past the limit on aliases: ${MAX_ALIASES} uses, and 2 MB in all.`);
    }
    return target;
  }

  #doubt(path: Path, predicate: string | undefined): void {
    if (predicate) this.#ambiguity ??= this.problem(path, predicate);
  }

  #mark(path: Path, node: unknown): void {
    if (isNode(node) && node.range) this.#offsets.set(path.join('/'), node.range[0]);
  }
}
