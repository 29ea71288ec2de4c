// A rare hang may never be seen again, so a test that times out says what its processes were doing.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach } from 'vitest';
import { oneLine } from '../../src/model/text.js';

const LAST_ENTRIES = 4;

beforeEach(({ signal, onTestFailed }) => {
  let children: Child[] | undefined;
  // Looked at before any `afterEach` ends them.
  signal.addEventListener('abort', () => {
    children = descendantsOf(process.pid, 0);
  });
  onTestFailed(async ({ task }) => {
    if (!children) return;
    const homes = new Set(children.flatMap(({ home }) => home ?? []));
    const journals = await Promise.all([...homes].map((home) => lastEntries(home).catch(String)));
    const lines = [`${children.length} processes were alive:`, ...children.map(({ line }) => line), ...journals];
    task.result.errors[0].message += `\n${lines.join('\n')}`;
  });
});

interface Child {
  line: string;
  home: string | undefined;
}

/** Empty for a process that has just ended, or is another user's. */
function proc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function descendantsOf(parent: number, depth: number): Child[] {
  const pids = readdirSync('/proc').filter((pid) => proc(pid, 'status').includes(`\nPPid:\t${parent}\n`));
  return pids
    .filter((pid) => /^\d+$/.test(pid))
    .flatMap((pid) => {
      const state = /^State:\t(\w)/m.exec(proc(pid, 'status'))?.[1];
      const command = oneLine(proc(pid, 'cmdline').replaceAll('\0', ' '), 200);
      const line = `${'  '.repeat(depth)}${pid} ${state} in ${proc(pid, 'wchan')}: ${command}`;
      const home = /(?:^|\0)RELAY_HOME=([^\0]+)/.exec(proc(pid, 'environ'))?.[1];
      return [{ line, home }, ...descendantsOf(Number(pid), depth + 1)];
    });
}

async function lastEntries(home: string): Promise<string> {
  const { openStore } = await import('../../src/store/store.js');
  const store = openStore(join(home, 'relay.db'));
  try {
    const entries = store.entries({ after: store.head().seq - LAST_ENTRIES });
    const lines = entries.map(({ at, subject, type, data }) =>
      oneLine(`${at} ${subject} ${type} ${JSON.stringify(data)}`, 200),
    );
    return [`At ${new Date().toISOString()}, the journal of ${home} ends:`, ...lines].join('\n');
  } finally {
    store.close();
  }
}
