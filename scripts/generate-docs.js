// Writes the manual's command and key references from the built program and schemas.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildProgram } from '../dist/cli/program.js';
import { schemas } from '../dist/model/generated/schemas.js';
import { referencePages } from './lib/reference.js';

for (const [path, text] of Object.entries(referencePages(buildProgram(), schemas)))
  await writeFile(join(import.meta.dirname, '..', path), text);
