import { offThread } from '../host/worker-threads.js';
import type { SecretFinding } from '../model/formats.js';

/** The scanner's cost grows faster than its input, so it is given pieces. They overlap by more than a private key. */
const PIECE = 256 * 1024;
const OVERLAP = 16 * 1024;
const MAX_INLINE_BYTES = 32 * 1024;
export const MAX_FINDINGS = 100;
const RULE_PREFIX = '@secretlint/secretlint-rule-';
const LOGIN = /^[\w+:]+:\/\/([^:@/\s]*):([^@\s]*)@(\[[^\]]*\]|[\w.${}-]+)(?![^\s/'"]*@)/;
/** A name without a dot is a service beside the code, as in a compose file. No one outside reaches it, or these. */
const OWN_HOST =
  /^(?:[\w-]+|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|host\.docker\.internal|(?:.+\.)?(?:example\.(?:com|org|net)|example|test|invalid|localhost))$/i;
const PLACEHOLDER =
  /^(?:(?:my|your|db|test|dev)?[-_]?(?:pass(?:word|wd)?|pwd|secret)|postgres|mysql|root|admin|guest|test|dev|example|change[-_]?me|x+|\*+|<.*>|\$\{.*\}|\{\{.*\}\})$/i;

type Scan = (text: string) => Promise<{ ruleId: string; range: readonly [number, number] }[]>;

/** A file, and what it held before. */
export interface Revision {
  path: string;
  newer: Uint8Array;
  older: Uint8Array;
}

let scanner: Promise<Scan> | undefined;

export async function findSecrets(path: string, text: string): Promise<SecretFinding[]> {
  return scanRevision({ path, newer: Buffer.from(text), older: Buffer.alloc(0) });
}

/** Loads the scanner ahead of need, as while a worker runs. A failure is met by the scan itself. */
export function preloadScanner(): void {
  scanner ??= loadScanner();
  scanner.catch(() => {});
}

export function scanRevision(revision: Revision): Promise<SecretFinding[]> {
  const isSmall = Math.max(revision.newer.length, revision.older.length) <= MAX_INLINE_BYTES;
  return isSmall ? newSecrets(revision) : offThread('evidence/secret-scanner.js', newSecrets, revision);
}

export async function newSecrets({ path, ...contents }: Revision): Promise<SecretFinding[]> {
  const [text, older] = [String(Buffer.from(contents.newer)), String(Buffer.from(contents.older))];
  const findings = new Map<number, SecretFinding>();
  for (let start = 0; start < text.length && findings.size < MAX_FINDINGS; start += PIECE) {
    scanner ??= loadScanner();
    const piece = text.slice(start, start + PIECE + OVERLAP);
    for (const { ruleId, range } of await (await scanner)(piece)) {
      if (findings.size >= MAX_FINDINGS) break;
      if (isHarmlessLogin(piece.slice(...range)) || older.includes(linesAround(piece, range))) continue;
      const line = text.slice(0, start + range[0]).split('\n').length;
      findings.set(line, { path, line, kind: ruleId.replace(RULE_PREFIX, '') });
    }
  }
  return [...findings.values()];
}

/** An address whose password opens nothing: that of a test's own server, or one that stands for the real one. */
function isHarmlessLogin(found: string): boolean {
  const [, user, password, host = ''] = LOGIN.exec(found) ?? [];
  return password !== undefined && (OWN_HOST.test(host) || password === user || PLACEHOLDER.test(password));
}

/** Some rules mark only part of a secret, so whole lines are compared. */
function linesAround(text: string, [from, to]: readonly [number, number]): string {
  const end = text.indexOf('\n', to - 1);
  return text.slice(text.lastIndexOf('\n', from) + 1, end < 0 ? undefined : end).trim();
}

async function loadScanner(): Promise<Scan> {
  const [{ lintSource }, { rules: preset }, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // The profiler keeps every mark for good.
  secretLintProfiler.mark = () => {};
  // With the comment filter, a candidate could switch the scan off.
  const rules = preset
    .filter(({ meta }) => meta.id !== `${RULE_PREFIX}filter-comments`)
    .map((rule) => ({ id: rule.meta.id, rule }));
  return async (content) => {
    // Given a real name, a rule may read the host's file of that name. These names switch on the rules that go by one.
    const [filePath, ext] = /^\s*\{/.test(content) ? ['package.json', '.json'] : ['.npmrc', ''];
    const source = { content, filePath, ext, contentType: 'text' } as const;
    return (await lintSource({ source, options: { config: { rules }, noPhysicFilePath: true } })).messages;
  };
}
