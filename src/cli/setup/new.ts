import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findHome } from '../../config/home.js';
import { parseSpec } from '../../config/spec.js';
import { hasCode, InputError, messageOf } from '../../model/errors.js';
import type { TakeOptions } from '../intake/take.js';
import { note, print, printJson } from '../output.js';
import { specTemplate } from './templates.js';

export async function newSpec(id: string | undefined, options: TakeOptions): Promise<void> {
  const { issue, label, from, draft, risk, scope } = options;
  const isTaking = (issue ?? label ?? from) !== undefined;
  if (isTaking && id === undefined) return (await import('../intake/take.js')).take(options);
  if (id === undefined || isTaking || draft || risk || scope) {
    throw new InputError('Give either an id alone, or --issue, --label or --from.', {
      fix: 'For example: `relay new fix-slugs`, or `relay new --issue 12 --draft`.',
    });
  }
  const home = findHome(options.home);
  const text = specTemplate(id);
  try {
    parseSpec(Buffer.from(text), 'new');
  } catch (error) {
    throw new InputError(messageOf(error).replace(/^new:\d+:/, 'The'));
  }
  const file = join(home.inbox, `${id}.yaml`);
  await mkdir(home.inbox, { recursive: true });
  await writeFile(file, text, { flag: 'wx' }).catch((error: unknown) => {
    throw hasCode(error, 'EEXIST')
      ? new InputError(`${file} exists.`, { fix: 'Edit it, or choose another id.' })
      : error;
  });
  if (options.json) return printJson({ id, file });
  print(file);
  note(`Fill it in, then: relay approve ${id}`);
}
