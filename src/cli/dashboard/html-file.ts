import { writeFile } from 'node:fs/promises';
import type { Story } from '../../audit/story.js';
import { InputError, messageOf } from '../../model/errors.js';
import { attemptFile } from '../../web/pages/attempt.js';
import type { Checked } from '../../web/pages/evidence.js';
import { note } from '../output.js';

/** For `show --html [FILE]`. With no file, a pipe gets the page and a terminal gets SPEC-N.html. */
export async function writeHtml(story: Story, checked: Checked, given: string | true): Promise<void> {
  const page = await attemptFile(story, checked);
  if (given === true && !process.stdout.isTTY) return void process.stdout.write(page);
  const file = given === true ? `${story.spec}-${story.attempt}.html` : given;
  await writeFile(file, page).catch((error: unknown) => {
    throw new InputError(`${file} cannot be written: ${messageOf(error)}`, { fix: 'Give --html another file.' });
  });
  note(`Wrote ${file}. It shows the results of hidden tests, if the spec has any.`);
}
