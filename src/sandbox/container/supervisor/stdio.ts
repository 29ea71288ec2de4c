import { execFileSync } from 'node:child_process';
import { closeSync, constants, createWriteStream, openSync, unlinkSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

const PIPES = ['/tmp/stdout', '/tmp/stderr'] as const;

export interface Pipe {
  reader: Readable;
  /** The descriptor to give the command, and then to close. */
  writer: number;
}

function openPipe(path: string): Pipe {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, 'w');
  unlinkSync(path);
  return { reader: new Socket({ fd, readable: true, writable: false }), writer };
}

/** Node's own `pipe` is a socket, on which `echo > /dev/stderr` fails. */
export function makePipes(): { stdout: Pipe; stderr: Pipe } {
  execFileSync('mkfifo', PIPES, { stdio: 'pipe' });
  return { stdout: openPipe(PIPES[0]), stderr: openPipe(PIPES[1]) };
}

/** A descriptor on a nameless file with this content. */
export async function storeInput(content: Readable): Promise<number> {
  const path = '/tmp/stdin';
  await pipeline(content, createWriteStream(path));
  const fd = openSync(path, 'r');
  unlinkSync(path);
  return fd;
}

export function closeDescriptors(...candidates: unknown[]): void {
  for (const candidate of candidates) if (typeof candidate === 'number') closeSync(candidate);
}
