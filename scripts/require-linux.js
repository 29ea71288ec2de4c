// Stops `npm install` on macOS and Windows with advice, where the build would fail with none.
import { readFileSync } from 'node:fs';

if (process.platform !== 'linux') {
  process.stderr.write(readFileSync('assets/not-linux.txt'));
  process.exitCode = 3;
}
