import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { defer } from './scratch.js';

let engine;

/** A private Docker engine for the rest of the run. */
export function sharedEngine() {
  engine ??= startEngine();
  return engine;
}

async function startEngine() {
  const cwd = join(import.meta.dirname, '../..');
  const shell = spawn('bash', ['bench/lib/engine.sh'], { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(shell, 'exit');
  defer(() => shell.stdin.end() && exited, 'run');
  const [host, image, peerImage] = String(await beforeExit(shell, once(shell.stdout, 'data')))
    .trim()
    .split(' ');
  process.env.DOCKER_HOST = host;
  return { image, peerImage };
}

export function beforeExit(child, event) {
  return new Promise((resolve, reject) => {
    const fail = (status) => reject(new Error(`${child.spawnargs.join(' ')} exited with status ${status}.`));
    child.once('exit', fail);
    event.then(([value]) => child.off('exit', fail) && resolve(value), reject);
  });
}
