import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { readIfPresent } from '../host/files.js';
import type { Plan } from '../model/plan.js';
import { BRIEF_FILE, briefText } from './brief.js';
import { draftFolderIn } from './draft-folder.js';

/** The brief lies among drafts that the owner may edit, but agents are given the one in the journal. */
export async function editedBriefWarning(home: Home, { id, folder, frozen }: Plan): Promise<string | undefined> {
  if (!folder || !frozen) return undefined;
  const file = join(draftFolderIn(home, folder), BRIEF_FILE);
  const saved = await readIfPresent(file);
  const words = (text: string): string => text.trim().replace(/\s+/g, ' ');
  if (!saved || words(String(saved)) === words(briefText(frozen))) return undefined;
  return `${file} was edited, but no agent reads that copy. Put the change in the specs beside it, or run \`relay program cancel ${id}\` and plan again.`;
}
