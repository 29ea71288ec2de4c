import { execFileSync } from 'node:child_process';
import { CHECKOUT } from '../../support/manual.js';
import { makeRepo, type TestRepo } from '../../support/repo.js';

/** A new repository of Relay's own files, as they are now. */
export function copyOfCheckout(): TestRepo {
  const repo = makeRepo({});
  const copy =
    'git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$1"';
  execFileSync('sh', ['-c', copy, 'sh', repo.dir], { cwd: CHECKOUT });
  repo.commit({}, 'Relay');
  return repo;
}
