import { readFile, realpath, stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Document, isCollection, isMap, isNode, isScalar, isSeq, type Node, visit, type YAMLMap } from 'yaml';
import { writeDurably } from '../host/files.js';
import { parseConfig } from './load.js';
import { parseSource } from './typed/source.js';

type Path = (string | number)[];

/** One change to a file's values. A value that is set to undefined is removed. */
export type Edit = { path: Path; value: unknown } | { path: Path; added: unknown[] };

/** The edits that turn one value into another, each as far down as it can be, so that the rest keeps its comments. */
export function editsBetween(before: unknown, after: unknown, path: Path): Edit[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (Array.isArray(after) && (before === undefined || Array.isArray(before))) {
    const old: unknown[] = before ?? [];
    if (isDeepStrictEqual(old, after.slice(0, old.length)))
      return after.length > old.length ? [{ path, added: after.slice(old.length) }] : [];
    const isKept = (item: unknown): boolean => after.some((one) => isDeepStrictEqual(one, item));
    const kept = old.filter(isKept);
    if (
      old.length === after.length &&
      old.every((item, index) => !isKept(item) || isDeepStrictEqual(item, after[index]))
    )
      return after.flatMap((item, index) => editsBetween(old[index], item, [...path, index]));
    if (isDeepStrictEqual(kept, after.slice(0, kept.length))) {
      const removals = old.flatMap((item, index): Edit[] =>
        isKept(item) ? [] : [{ path: [...path, index], value: undefined }],
      );
      return [...removals.reverse(), ...editsBetween(kept, after, path)];
    }
  }
  if (!isMapping(before) || !isMapping(after)) return [{ path, value: after }];
  return Object.keys({ ...before, ...after }).flatMap((key) => editsBetween(before[key], after[key], [...path, key]));
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Changes relay.yaml as it is now, keeping its comments, line ends and mode. A result that is not valid is not written. */
export async function editConfig(file: string, edits: Edit[]): Promise<void> {
  const target = await realpath(file);
  const bytes = await readFile(target);
  const { document } = parseSource(bytes, file);
  for (const edit of edits) apply(document, edit);
  const text = document
    .toString({ lineWidth: 0, flowCollectionPadding: true })
    .replaceAll('\n', bytes.includes('\r\n') ? '\r\n' : '\n');
  parseConfig(Buffer.from(text), file);
  await writeDurably(target, text, (await stat(target)).mode & 0o777);
}

function apply(document: Document, edit: Edit): void {
  const { path } = edit;
  unshare(document, path);
  const old = document.getIn(path, true) as Node | undefined;
  const parent = document.getIn(path.slice(0, -1), true);
  if ('added' in edit && isSeq(old) && old.items.length > 0) {
    old.items.push(...edit.added.map((item) => nodeFor(document, item)));
    return;
  }
  // A list of one may be written as its item.
  const value = 'added' in edit ? [...(isScalar(old) && old.value ? [old.value] : []), ...edit.added] : edit.value;
  const key = isMap(parent) ? (parent.items.find((pair) => String(pair.key) === path.at(-1))?.key as Node) : undefined;
  const comments = commentsIn(old);
  if (value === undefined) {
    const all = [key?.commentBefore, ...comments].filter(Boolean);
    document.deleteIn(path);
    if (isCollection(parent) && all.length > 0)
      parent.commentBefore = [parent.commentBefore, ...all].filter(Boolean).join('\n');
    return;
  }
  const node = nodeFor(document, value);
  if (comments.length > 0)
    node[isScalar(node) && comments.length === 1 ? 'comment' : 'commentBefore'] = comments.join('\n');
  document.setIn(path, node);
}

/** Turns into copies the aliases through which an edit at `path` would reach further than it says. */
function unshare(document: Document, path: Path): void {
  const touched = new Set<unknown>(path.map((_, depth) => document.getIn(path.slice(0, depth + 1), true)));
  const target = document.getIn(path, true);
  if (isNode(target)) visit(target, { Node: (_, node) => void touched.add(node) });
  visit(document, {
    Alias: (_, alias) =>
      touched.has(alias) || touched.has(alias.resolve(document))
        ? Object.assign(nodeFor(document, alias.toJS(document)), { comment: alias.comment })
        : undefined,
  });
}

function commentsIn(node: Node | undefined): string[] {
  const comments: string[] = [];
  if (node)
    visit(node, {
      Node: (_, { commentBefore, comment }) =>
        void comments.push(...[commentBefore, comment].flatMap((one) => one || [])),
    });
  return comments;
}

/** The file is read with every scalar as text. Text that a person could misread, or that looks like a slip, is quoted. */
function nodeFor(document: Document, value: unknown): Node {
  const asText = JSON.parse(JSON.stringify(value, (_, part) => (typeof part === 'object' ? part : part?.toString())));
  const node = document.createNode(asText) as Node;
  visit(node, {
    Map: (_, map: YAMLMap) => void Object.assign(map, { flow: true }),
    Scalar: (_, scalar) =>
      void Object.assign(
        scalar,
        /^(?!null$)\w[\w ./=-]*$(?<! )/i.test(String(scalar.value)) ? {} : { type: 'QUOTE_DOUBLE' },
      ),
  });
  return node;
}
