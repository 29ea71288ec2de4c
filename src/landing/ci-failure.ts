import type { Check } from '../delivery/forge.js';
import { findSecrets } from '../evidence/secret-scanner.js';
import { redactorFor } from '../jobs/session.js';
import { printable } from '../model/text.js';
import type { Landing } from './context.js';

/** In characters. Together they fit one item of a worker's feedback. */
const MAX_DETAIL = 1200;
const MAX_ANNOTATIONS = 2000;
const MAX_LOG = 4500;

const MASK = '[redacted]';
/** The scanner marks only the first line of a key. */
const KEY_START = /-----BEGIN [A-Z ]*PRIVATE KEY/;
const PRIVATE_KEY = /^.*-----BEGIN [A-Z ]*PRIVATE KEY(?:[\s\S]*?-----END [A-Z ]*-----|[\s\S]*).*/gm;

/** What a worker is told of a red check: its own words, its annotations and the end of its log, with secrets masked. */
export async function describeFailure({ forge, config }: Landing, check: Check): Promise<string> {
  const redact = await redactorFor(config);
  // Each part is masked before it is cut, since half of a secret is not recognised.
  const masked = async (text: string): Promise<string> => {
    const clean = redact(printable(text));
    const suspect = new Set((await findSecrets('log', clean)).map(({ line }) => line));
    const lines = clean
      .split('\n')
      .map((line, index) => (suspect.has(index + 1) && !KEY_START.test(line) ? MASK : line));
    return lines.join('\n').replace(PRIVATE_KEY, MASK);
  };
  const output = await forge.outputOf(check);
  const annotations = (await masked(output?.annotations.join('\n') ?? '')).slice(0, MAX_ANNOTATIONS);
  const log = (await masked(output?.log ?? '')).slice(-MAX_LOG);
  return [
    check.name,
    (await masked(check.detail)).slice(0, log ? MAX_DETAIL : undefined),
    annotations && `Annotations:\n${annotations}`,
    log && `The end of its log:\n${log}`,
  ]
    .filter(Boolean)
    .join('\n');
}
