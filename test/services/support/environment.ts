import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

/**
 * A variable that a part of scripts/services/ exports, once that part has started. Without it a test must not go looking
 * for the machine's own services.
 */
export function exported(name: string, part: string): string {
  const { [name]: value, SERVICES_RUN: dir } = process.env;
  if (!value || !dir) throw new Error(`${name} is not set. Run this test through \`scripts/test-services ${part}\`.`);
  const isReady = () => existsSync(join(dir, `${part}.ready`));
  if (!isReady()) spawnSync('flock', ['--shared', '--timeout', '600', join(dir, `${part}.lock`), 'true']);
  if (!isReady()) throw new Error(`The part ${part} did not start. \`scripts/test-services\` has printed why.`);
  return value;
}
