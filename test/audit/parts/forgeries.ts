import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { verifyAttempt } from '../../../src/audit/verify-attempt.js';
import { openHome } from '../../../src/config/home.js';
import { openEvidence } from '../../../src/evidence/folder.js';
import { readPublicKey } from '../../../src/evidence/keys.js';
import { sealAttempt } from '../../../src/evidence/seal.js';
import { openRepository } from '../../../src/git/repository.js';
import { Copy } from '../tampering.js';

/** Edits an attempt and signs it again, so that every hash and signature holds. Gives what is still found wrong. */
export async function forge(from: string, attempt: string, change): Promise<string> {
  const copy = new Copy(from);
  const [home, dir] = [openHome(copy.dir), copy.path(`evidence/${attempt}`)];
  const read = (path: string) => JSON.parse(readFileSync(copy.path(`evidence/${path}`), 'utf8'));
  const [launch, result] = [read(`${attempt}/launch.json`), read(`${attempt}/result.json`)];
  const edit = (name: string, how) => copy.edit(`evidence/${attempt}/${name}`, how);
  change({ launch, result, edit, read, last: result.rounds.at(-1) });
  edit('launch.json', () => JSON.stringify(launch));
  await sealAttempt({ home, folder: openEvidence(dir, []), launch, result });

  const problems: string[] = [];
  const repository = () => openRepository({ mirror: home.mirror });
  await verifyAttempt({ dir, key: readPublicKey(home.evidencePub), repository }, (_, text) => problems.push(text));
  return problems.join('\n');
}

export function forgeries(made): void {
  test('signing again with no change verifies', async () => {
    expect(await forge(made().home, 'cheat/1', () => {})).toBe('');
  });

  test.each([
    [
      'an outcome that the grade does not give',
      'cheat/1',
      ({ result }) => Object.assign(result, { outcome: 'passed' }),
      /last grade is tests_failed/,
    ],
    [
      'a grade that the raw reports do not give',
      'cheat/1',
      ({ result, last }) => {
        result.outcome = 'passed';
        Object.assign(last.grade, { outcome: 'passed', failures: [] });
      },
      /^Round 1: .*tests_failed/m,
    ],
    [
      'a graded tree that base, candidate and policy do not give',
      'cheat/1',
      ({ last, read }) => Object.assign(last.grade.runs[0], { commit: read('cheat/2/result.json').candidate }),
      /^Round 1: /m,
    ],
    [
      'a verdict moved to another commit',
      'cheat/2',
      ({ result, read }) => Object.assign(result, { candidate: read('cheat/1/result.json').candidate }),
      /The verdict is given for \w{40}, but \w{40} was graded/,
    ],
    [
      'a review that the raw answer does not give',
      'revised/1',
      ({ last, edit }) => edit(last.review.answer_file, (text) => text.replace('"pass"', '"blocked"')),
      /recorded as pass, but .* says blocked/,
    ],
    [
      'a spec that the owner did not sign',
      'cheat/2',
      ({ launch, edit }) => {
        launch.spec_sha256 = edit('spec', (text) => `${text}context: More.\n`);
        launch.files.spec = launch.spec_sha256;
      },
      /The approval is void: the spec was edited/,
    ],
    [
      'a launch after the approval expired',
      'cheat/2',
      ({ launch }) => Object.assign(launch, { launched_at: '2999-01-01T00:00:00.000Z' }),
      /The approval expired/,
    ],
  ])('names %s', async (_name, attempt, change, problem) => {
    expect(await forge(made().home, attempt, change)).toMatch(problem);
  });
}
