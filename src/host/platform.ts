import { readFileSync } from 'node:fs';
import { EnvironmentError } from '../model/errors.js';
import { packagePath } from './package.js';

/** The advice is a text file, since the install scripts print it before anything is compiled. */
export function requireLinux(): void {
  if (process.platform === 'linux') return;
  const [message = '', ...how] = readFileSync(packagePath('assets/not-linux.txt'), 'utf8').split('\n');
  throw new EnvironmentError(message, { fix: how.join('\n').trim() });
}
