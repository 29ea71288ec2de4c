import { basename, join } from 'node:path';
import type { HomePaths } from '../config/home.js';

/** The journal names a plan's folder in full, and the home may since have been moved or restored elsewhere. */
export function draftFolderIn(home: Pick<HomePaths, 'dir'>, journalled: string): string {
  return join(home.dir, 'drafts', basename(journalled));
}
